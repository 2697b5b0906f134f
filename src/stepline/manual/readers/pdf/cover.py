"""The title on a PDF's cover, for a manual in whose text none was found."""

import re

from stepline.manual.readers.pdf.pages import Page
from stepline.manual.structure.procedure import Procedure

_MAX_TITLE_LETTERS = 80
# Against the height of the page. This is 20 points on A4.
_MIN_SIZE_SHARE = 0.024


def cover_title(page: Page, procedure: Procedure) -> str | None:
    """The largest words on the file's first page, if they are few and no step is on it."""
    step_pages = {
        place.page for group in procedure.groups for block in group for place in block.places
    }
    lines = [line for line in page.lines if re.search(r"[^\W\d]{2}", line.text)]
    if page.number_in_file != 1 or 1 in step_pages or not lines:
        return None
    size = max(line.size for line in lines)
    title = " ".join(line.text for line in lines if line.size > 0.95 * size)
    is_large = size >= _MIN_SIZE_SHARE * page.box.height
    return title if is_large and len(title) <= _MAX_TITLE_LETTERS else None
