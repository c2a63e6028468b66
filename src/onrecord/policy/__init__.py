"""Pure decisions: no file, socket or clock. Word lists and patterns are in `data/`."""
