"""The `pysub` command."""

import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from pysub import __version__
from pysub.cli.common import show_log, warn
from pysub.errors import NoResultError, PysubError

# Each is a function of the same name in a module of this package that imports nothing heavy until it runs.
COMMANDS = (
    "run",
    "critical-power",
    "batch",
    "uncertainty",
    "validate",
    "report",
    "models",
    "example",
    "train",
    "generate",
)
NO_RESULT, BAD_INPUT = 1, 2


def _show_version(asked: bool) -> None:
    if asked:
        print(f"pysub {__version__}")
        raise typer.Exit


def _describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """The margin to the boiling crisis in heated water channels. Start with `pysub example`, then `pysub run`."""


def invoke(arguments: list[str]) -> int:
    """Run a command line, and return its exit code."""
    app = typer.Typer(
        callback=_describe,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for command in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:
        function = command.replace("-", "_")
        app.command(command)(getattr(import_module(f"pysub.cli.{function}"), function))
    show_log()
    try:
        app(arguments, prog_name="pysub")
    except SystemExit as ending:
        return int(ending.code or 0)
    except PysubError as error:
        warn(str(error), "error")
        return NO_RESULT if isinstance(error, NoResultError) else BAD_INPUT
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error), "error")
        return BAD_INPUT
    return 0


def main() -> None:
    # Importing Numba makes so many objects that collecting among them, then and at exit, is a third of a short run.
    gc.set_threshold(1_000_000)
    code = invoke(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
