"""The command line: arguments in, a library call, output."""

import atexit
import errno
import gc
import io
import logging
import sys
from typing import NoReturn

from stepline.cli.commands import app
from stepline.errors import InputError, SteplineError

__all__ = ["main"]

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
    # Collecting all of PyTorch's objects would hold up the exit by half a second.
    atexit.register(gc.freeze)
    try:
        app(prog_name="stepline")
    except SteplineError as error:
        _fail(str(error), is_bad_input=isinstance(error, InputError))
    except OSError as error:
        path = error.filename2 or error.filename
        _fail(f"{path}: {error.strerror}" if path else str(error), error.errno in _BAD_PATH_ERRORS)


def _fail(message: str, is_bad_input: bool) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2 if is_bad_input else 1)
