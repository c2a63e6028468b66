"""The root command group, whose help leads with the daily commands and only names the rest."""

import click

from onrecord.cli.command_table import summaries

_LEADING = {
    "Every day": ("status", "recall", "list", "show", "tell", "revise", "forget", "review"),
    "Start here": ("demo", "setup", "import", "doctor"),
}
_OTHERS = {
    "Your say": ("confirm", "pin", "unpin", "off", "on", "settings", "console"),
    "Evidence": ("verify", "audit", "lineage", "receipt", "state", "bench"),
    "Topics": ("pack", "project", "consolidate", "promote", "ask"),
    "Devices": ("sync", "key", "backup", "restore", "export", "protocol"),
    "Teams": ("serve", "token", "move"),
}
# What people try first, and the command that does it.
_MEANT = {
    "--help": ("help",),
    "setup": ("init", "install", "connect"),
    "tell": ("add", "remember", "save", "store"),
    "recall": ("search", "find", "query"),
    "list": ("ls",),
    "show": ("why", "explain", "get"),
    "revise": ("edit", "correct", "fix", "change"),
    "forget": ("delete", "remove", "rm", "erase"),
    "settings": ("config", "set"),
    "review approve": ("approve",),
    "review reject": ("reject",),
}
_IN_FULL = "onrecord.help_in_full"


class SectionedGroup(click.Group):
    """A click group whose help lists the commands by section, ahead of the options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the commands, and then the options."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Describe the leading commands, and name the others unless all were asked for."""
        placed = {name for names in (_LEADING | _OTHERS).values() for name in names}
        others = _OTHERS | {"More": tuple(sorted(self.commands.keys() - placed))}
        described = _LEADING | others if ctx.meta.get(_IN_FULL) else _LEADING
        widest = max(len(name) for names in described.values() for name in names)
        lines = summaries()
        for heading, names in described.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(widest), lines[name]) for name in names])
        if not ctx.meta.get(_IN_FULL):
            with formatter.section("Other commands (--help-all describes them)"):
                formatter.write_dl([(title, ", ".join(names)) for title, names in others.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Find a command, or name the one that an everyday word stands for."""
        for command, words in _MEANT.items():
            if args[0] in words and not ctx.resilient_parsing:
                ctx.fail(f"No such command {args[0]!r}. Did you mean `onrecord {command}`?")
        return super().resolve_command(ctx, args)


def show_full_help(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    """Print the help with a line for every command and exit, if `wanted`."""
    if wanted and not context.resilient_parsing:
        context.meta[_IN_FULL] = True
        click.echo(context.get_help())
        context.exit()
