"""The folders that `stepline align` and `stepline steps` write."""

import logging
import shutil
from pathlib import Path

from stepline._support.files import StrPath, replacing, write_text
from stepline._support.outputs import earlier_path, is_as_written, write_output
from stepline._support.progress import announce
from stepline.alignment.aligner import Job
from stepline.alignment.edits import PinChanges
from stepline.alignment.result import Alignment
from stepline.alignment.stored_evidence import EVIDENCE_FILE_NAME, save_evidence
from stepline.errors import InputError
from stepline.export import report
from stepline.export.contact_sheet import draw_contact_sheet
from stepline.export.refreshing import timeline_lock
from stepline.manual import Manual
from stepline.manual.core import manual_json
from stepline.manual.readers.folder import MANUAL_FILE_NAME
from stepline.media.pictures import png_bytes
from stepline.timeline import TIMELINE_FILE_NAME, Timeline
from stepline.timeline.core import timeline_json

_logger = logging.getLogger(__name__)

CONTACT_SHEET_FILE_NAME = "contact-sheet.png"


def align_into(
    job: Job,
    video: Path,
    folder: Path,
    changes: PinChanges | None = None,
    subtitles: StrPath | None = None,
    elsewhere: Timeline | None = None,
) -> Timeline:
    """Align, keeping the edits that `folder` holds for this video, and write the result there.

    `elsewhere` is another folder's timeline of the same video, for when this one has none.
    """
    file = folder / TIMELINE_FILE_NAME
    while True:
        before, present = _content(file), find_timeline(folder)
        earlier = present if present and job.is_of(present, video) else elsewhere
        alignment = job.run_again(video, earlier, file, changes or PinChanges({}), subtitles)
        frames = report.take_frames(alignment.video, report.still_times(alignment.timeline))
        folder.mkdir(parents=True, exist_ok=True)
        with timeline_lock(file):
            if _content(file) == before:
                _write_result(alignment, frames, folder)
                break
        announce(f"{file} was edited meanwhile; aligning again with those edits")
    if present and present is not earlier and any(step.edited for step in present.steps):
        _logger.warning("%s: its edits were made for another video, and are not used", file)
    return alignment.timeline


def find_timeline(folder: Path) -> Timeline | None:
    """None if the folder holds none that can be read."""
    try:
        return Timeline.load(folder / TIMELINE_FILE_NAME)
    except InputError:
        return None


def write_steps(manual: Manual, folder: Path) -> str:
    """Write the JSON manual, its pictures and the contact sheet. Returns the JSON."""
    sheet = draw_contact_sheet(manual)
    document = manual_json(manual, folder)
    write_output(folder / MANUAL_FILE_NAME, document)
    write_output(folder / CONTACT_SHEET_FILE_NAME, png_bytes(sheet))
    return document


def _write_result(alignment: Alignment, frames: report.Frames, folder: Path) -> None:
    # Rendered first, so that a failure leaves the earlier pair of files matching.
    page = report.render_report(alignment.timeline, frames, folder)
    _write_timeline(folder / TIMELINE_FILE_NAME, timeline_json(alignment.timeline, folder))
    write_output(folder / report.REPORT_FILE_NAME, page)
    if alignment.evidence:
        save_evidence(alignment.evidence, alignment.timeline, folder)
    elif is_as_written(stored := folder / EVIDENCE_FILE_NAME):
        stored.unlink()


def _write_timeline(file: Path, document: str) -> None:
    """Any timeline may hold a person's pins, so even one that nobody has changed is kept."""
    if _content(file) not in (None, document.encode()):
        with replacing(kept := earlier_path(file)) as temporary:
            shutil.copy(file, temporary)
        _logger.warning("%s: kept the earlier, different file as %s", file, kept.name)
    write_text(file, document)


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None
