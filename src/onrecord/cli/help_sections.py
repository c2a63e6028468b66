"""Lists the commands under headings, with those of every day first."""

import click

_SECTIONS = {
    "Start here": ("demo", "setup", "import", "doctor", "console"),
    "Memory": ("tell", "recall", "list", "show", "revise", "forget", "off", "on"),
    "Review": ("review", "confirm", "pin", "unpin"),
    "Evidence": ("status", "verify", "audit", "lineage", "receipt", "state", "bench"),
    "Packs": ("pack", "consolidate", "promote", "ask"),
    "Other devices and tools": ("key", "sync", "backup", "restore", "export", "protocol"),
    "Teams": ("serve", "token", "move"),
}


class SectionedGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        placed = {name for names in _SECTIONS.values() for name in names}
        sections = _SECTIONS | {"More": tuple(sorted(self.commands.keys() - placed))}
        widest = max(map(len, self.commands))
        for heading, names in sections.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(widest), command.get_short_help_str(limit=200))
                        for name in names
                        if (command := self.commands.get(name))
                    ]
                )
