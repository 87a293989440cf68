"""Commands, options and arguments whose help reads the same on every release of click from 8.0 on."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any

import click


class Argument(click.Argument):
    def __init__(self, name: str, metavar: str, help: str, *, required: bool = False, nargs: int = 1) -> None:
        super().__init__([name], metavar=metavar, required=required, nargs=nargs)
        self.row = (metavar, f"{help}  [required]" if required else help)

    def get_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [self.row[0] if self.required else f"[{self.row[0]}]"]


def option(names: str, metavar: str, help: str, **more: Any) -> click.Option:
    """`names` holds the flags, and the parameter's name where the first flag does not give it."""
    return click.Option(names.split(), metavar=metavar, help=help, show_default=True, **more)


def flag(names: str, help: str, **more: Any) -> click.Option:
    return click.Option(names.split(), is_flag=True, help=help, **more)


class Command(click.Command):
    def __init__(
        self, name: str, help: str | None, action: Callable[..., None], parameters: Sequence[click.Parameter] = ()
    ) -> None:
        super().__init__(name, help=help, short_help=help, callback=action, params=list(parameters))

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        if rows := [parameter.row for parameter in self.params if isinstance(parameter, Argument)]:
            with formatter.section("Arguments"):
                formatter.write_dl(rows)


class Group(click.Group):
    """Lists its commands in the order given. Naming none where one is needed is a wrong call."""

    def __init__(self, name: str, help: str, commands: Sequence[click.Command], **more: Any) -> None:
        super().__init__(name, commands, help=help, short_help=help, **more)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args and self.no_args_is_help:
            click.echo(ctx.get_help(), err=True)
            ctx.exit(2)
        return super().parse_args(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands and (near := get_close_matches(cmd_name, self.commands)):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
        return self.commands.get(cmd_name)
