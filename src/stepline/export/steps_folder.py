"""The folder that `stepline steps` writes."""

from pathlib import Path

from stepline._support.files import StrPath, require_output_folder
from stepline._support.outputs import write_output
from stepline.export.contact_sheet import draw_contact_sheet
from stepline.manual import Manual
from stepline.manual.core import manual_json
from stepline.manual.readers.folder import MANUAL_FILE_NAME
from stepline.media.pictures import png_bytes


def write_steps(manual: Manual, folder: StrPath) -> list[Path]:
    """Write a manual as JSON that can be edited, with its pictures and a sheet of all its steps.

    Returns:
        The paths of `manual.json` and `contact-sheet.png`.
    """
    require_output_folder(folder := Path(folder))
    paths, sheet = (
        [folder / MANUAL_FILE_NAME, folder / "contact-sheet.png"],
        draw_contact_sheet(manual),
    )
    write_output(paths[0], manual_json(manual, folder))
    write_output(paths[1], png_bytes(sheet))
    return paths
