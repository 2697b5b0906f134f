"""The folders that `stepline align` and `stepline steps` write."""

from pathlib import Path

from stepline._files import replacing, write_keeping_earlier, write_text
from stepline.aligning.alignment import Alignment
from stepline.aligning.stored_sights import EVIDENCE_FILE_NAME, save_sights
from stepline.export.contact_sheet import draw_contact_sheet
from stepline.export.report import render_report
from stepline.manual import Manual, manual_json
from stepline.manuals.folder import MANUAL_FILE_NAME
from stepline.timeline import Timeline, timeline_json

TIMELINE_FILE_NAME = "timeline.json"
REPORT_FILE_NAME = "report.html"
CONTACT_SHEET_FILE_NAME = "contact-sheet.png"


def write_alignment(alignment: Alignment, folder: Path) -> Timeline:
    """Write the timeline, its pictures, the report and the evidence."""
    # Rendered first, so that a failure leaves the earlier pair of files matching.
    report = render_report(alignment.timeline, alignment.video, folder)
    write_keeping_earlier(folder / TIMELINE_FILE_NAME, timeline_json(alignment.timeline, folder))
    write_text(folder / REPORT_FILE_NAME, report)
    if alignment.sights:
        save_sights(alignment.sights, alignment.timeline, folder)
    else:
        (folder / EVIDENCE_FILE_NAME).unlink(missing_ok=True)
    return alignment.timeline


def write_steps(manual: Manual, folder: Path) -> str:
    """Write the JSON manual, its pictures and the contact sheet. Returns the JSON."""
    sheet = draw_contact_sheet(manual)
    document = manual_json(manual, folder)
    write_keeping_earlier(folder / MANUAL_FILE_NAME, document)
    with replacing(folder / CONTACT_SHEET_FILE_NAME) as temporary:
        sheet.save(temporary)
    return document
