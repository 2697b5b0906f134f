"""The command line: arguments in, a call of the public interface, output."""

import errno
import io
import logging
import sys
import traceback
from typing import Annotated, Any

import typer
from typer.main import get_command

from stepline._support.process import speed_up
from stepline.cli.commands import app
from stepline.errors import InputError, SteplineError

__all__ = ["build_command", "main"]

_BAD_PATH_ERRORS = (errno.EACCES, errno.EEXIST, errno.EISDIR, errno.ENAMETOOLONG, errno.ENOTDIR)


def main() -> None:
    """Run a command. Exits with 2 for bad input or usage, and with 1 for any other failure."""
    for stream in (sys.stdout, sys.stderr):
        # A console that cannot show a step's script must not end the run.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("warning: %(message)s"))
    logging.getLogger("stepline").handlers = [warnings]
    speed_up()
    flags: set[str] = set()
    try:
        build_command()(prog_name="stepline", obj=flags)
    except Exception as error:
        if "debug" in flags:
            traceback.print_exc()
        message, status = _explained(error, "debug" in flags)
        print(f"error: {message}", file=sys.stderr)
        sys.exit(status)


def build_command() -> Any:
    """All commands as Click runs them. Each takes `--debug`, so that it can stand anywhere."""
    # Typer makes options only from a function's parameters.
    holder = typer.Typer(add_completion=False)
    holder.command()(_with_debug)
    [debug] = get_command(holder).params
    commands = [root := get_command(app)]
    for command in commands:
        command.params.append(debug)
        commands += getattr(command, "commands", {}).values()
    return root


def _note_debug(context: typer.Context, is_given: bool) -> None:
    if is_given:
        context.ensure_object(set).add("debug")


def _with_debug(
    debug: Annotated[
        bool,
        typer.Option(
            "--debug", help="Show an error's traceback.", callback=_note_debug, expose_value=False
        ),
    ] = False,
) -> None:
    """Never called."""


def _explained(error: Exception, shows_traceback: bool) -> tuple[str, int]:
    """The message and the exit status."""
    if isinstance(error, SteplineError):
        return str(error), 2 if isinstance(error, InputError) else 1
    if isinstance(error, OSError):
        path = error.filename2 or error.filename
        message = f"{path}: {error.strerror}" if path else str(error)
        return message, 2 if error.errno in _BAD_PATH_ERRORS else 1
    advice = "" if shows_traceback else "; --debug shows where"
    return f"stepline failed unexpectedly ({type(error).__name__}: {error}){advice}", 1
