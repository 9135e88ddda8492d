"""The table of commands, and the one place where errors become a line of text."""

import sys
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from ..errors import GlassnetError, describe
from .serve import serve_on_port, serve_on_socket

COMMANDS = {
    "train": "training:train",
    "resume": "training:resume",
    "fine-tune": "training:fine_tune",
    "runs": "runs:group",
    "predict": "predict:predict",
    "check": "check:check",
    "exercise": "exercise:exercise",
    "sweep": "sweep:sweep",
    "export": "exchange:export",
    "import": "exchange:import_run",
    "data": "data:group",
    "share": "share:share",
}
"""Each command's module and function, or Typer group. Only the one in use is imported."""


def dashboard(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(help="The dashboard's port.")] = None,
    socket: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            readable=False,
            help="Serve on a Unix socket that only you can open, for a proxy in front.",
        ),
    ] = None,
) -> None:
    """Train neural networks and see inside them. With no command, opens the dashboard."""
    if context.invoked_subcommand:
        return
    if socket is None:
        serve_on_port(port)
    if port is not None:
        raise GlassnetError("Give --port or --socket, not both.")
    serve_on_socket(socket)


def build(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(dashboard)
    first = arguments[0] if arguments else "--port"
    bare = first.startswith(("--port", "--socket")) and len(arguments) <= 2
    for name in [] if bare else [first] if first in COMMANDS else COMMANDS:
        module, _, attribute = COMMANDS[name].partition(":")
        command = getattr(import_module(f".{module}", __package__), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # redirected, Windows would use an ANSI code page
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        command = typer.main.get_command(build(sys.argv[1:]))
        sys.exit(command.main(prog_name="glassnet", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except Exception as error:
        usage = getattr(error, "format_message", None)
        print(" ".join(usage().split()) if usage else describe(error), file=sys.stderr)
        sys.exit(2 if usage else 1)
