"""Steps that a PDF prints one after another in a single paragraph."""

from collections.abc import Iterator, Sequence

from stepline.manual.readers.pdf.cuts import Cut, Cutting, running_text
from stepline.manual.readers.pdf.geometry import union
from stepline.manual.readers.pdf.pages import Line, Page
from stepline.manual.readers.plain_text import blocks_from_lines
from stepline.manual.structure.blocks import Kind
from stepline.manual.structure.labels import parse_label
from stepline.manual.structure.phrasing import are_instructions
from stepline.manual.structure.run_on import split_run_on_steps


def run_on_cuttings(pages: Sequence[Page]) -> Iterator[Cutting]:
    """A cutting for each such paragraph. Its steps share its box, and have no figures."""
    for page in pages:
        for lines in _paragraphs(page):
            blocks = split_run_on_steps(blocks_from_lines([running_text(lines)]))
            items = [block for block in blocks if block.kind is Kind.NUMBERED]
            texts = [
                label.rest if item.says_step and (label := parse_label(item.text)) else item.text
                for item in items
            ]
            line_starts = sum(parse_label(line.text) is not None for line in lines)
            if (
                len(items) > max(line_starts, 1)
                and items[0].number == 1
                and are_instructions(texts)
            ):
                box = union(line.box for line in lines).grown(6)
                cuts = [Cut(page.number, box, text, None) for text in texts]
                yield Cutting(cuts, number_height_px=lines[0].box.height)


def _paragraphs(page: Page) -> list[list[Line]]:
    paragraphs: list[list[Line]] = []
    for line in page.lines:
        above = next((lines for lines in paragraphs if _is_next_line(lines[-1], line)), None)
        if above is None:
            paragraphs.append([line])
        else:
            above.append(line)
    return paragraphs


def _is_next_line(above: Line, line: Line) -> bool:
    height = line.box.height
    is_aligned = abs(line.box.left - above.box.left) < 2 * height
    return is_aligned and 0 < line.box.top - above.box.top < 1.6 * height
