"""The command line's errors and warnings, reworded for someone who has only the page."""

import os
import re
from pathlib import Path

from stepline.app.uploads import MANUAL_FOLDER, VIDEO_FOLDER
from stepline.errors import SteplineError
from stepline.media.opening import ORDER_HINT

_REWORDINGS = {
    "give --password": "give it as the option “Password”",
    "--pages": "the option “Pages”",
    "--section": "the option “Section”",
    ORDER_HINT: "(are the video and the manual the right way round?)",
}
_COMMAND = re.compile(r", or run: .*")


def plain_message(message: str, job_folder: Path) -> str:
    """Files are named as the person knows them, and not by their hidden copies."""
    for folder in (job_folder / VIDEO_FOLDER, job_folder / MANUAL_FOLDER, job_folder):
        message = message.replace(f"{folder}{os.sep}", "")
    message = message.replace(f"{job_folder.parent}{os.sep}", "")
    message = _COMMAND.sub("", message)
    for typed, shown in _REWORDINGS.items():
        message = message.replace(typed, shown)
    return message.encode(errors="replace").decode()


def plain_error(error: Exception, job_folder: Path) -> str:
    """For any failure, expected or not."""
    if isinstance(error, SteplineError):
        message = str(error)
    elif isinstance(error, OSError):
        message = ": ".join(map(str, filter(None, [error.filename, error.strerror or error])))
    else:
        message = f"stepline failed unexpectedly ({type(error).__name__}: {error})"
    return plain_message(message, job_folder)
