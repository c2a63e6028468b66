"""The containment benchmark. It only ever opens vaults of its own, in temporary folders."""
