"""The command line: arguments in, a library call, output."""

import io
import logging
import sys

from stepline.cli.commands import app
from stepline.errors import InputError, SteplineError

__all__ = ["main"]


def main() -> None:
    """Run a command. Exits with 2 for bad input or usage, and with 1 for any other failure."""
    for stream in (sys.stdout, sys.stderr):
        # A console that cannot show a step's script must not end the run.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("warning: %(message)s"))
    logging.getLogger("stepline").handlers = [warnings]
    try:
        app(prog_name="stepline")
    except (SteplineError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
