"""The demo's manual: a cover, a list of parts, and two line-drawn steps to a page."""

from collections.abc import Iterable
from pathlib import Path

from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

from stepline.demo.house import PARTS, Point, Shape

_PAGE_WIDTH, _PAGE_HEIGHT = A4
_MARGIN = 50
_STEP_HEIGHT = 360


def write_booklet(path: Path) -> None:
    """Write the PDF. Its bytes are the same every time."""
    canvas = Canvas(str(path), pagesize=A4, invariant=True)
    _write(canvas, "TOY HOUSE", (_MARGIN, 130), 64)
    _draw(canvas, [shape for part in PARTS for shape in part.shapes], (-30, 260), 4.1)
    canvas.showPage()

    for index, part in enumerate(PARTS):
        row, column = divmod(index, 4)
        centre = (110 + 125 * column, 170 + 190 * row)
        _draw(canvas, part.shapes_at((0, 0), 90 / part.size), centre, 1)
        _write(canvas, "1x", (centre[0] - 8, centre[1] + 75), 16)
    canvas.showPage()

    for index, part in enumerate(PARTS):
        top = _MARGIN + _STEP_HEIGHT * (index % 2)
        _write(canvas, str(index + 1), (_MARGIN, top + 36), 34)
        _write(canvas, part.instruction, (_MARGIN + 45, top + 32), 13)
        built = [shape for earlier in PARTS[: index + 1] for shape in earlier.shapes]
        _draw(canvas, built, (10, top + 115), 1.9)
        _draw(canvas, part.shapes_at((0, 0), 230 / part.size), (410, top + 185), 1)
        if index % 2:
            _write(canvas, str(canvas.getPageNumber()), (_PAGE_WIDTH / 2, _PAGE_HEIGHT - 28), 9)
            canvas.showPage()
    canvas.save()


def _write(canvas: Canvas, text: str, place: Point, size: float) -> None:
    canvas.setFillGray(0)
    canvas.setFont("Helvetica-Bold" if size > 20 else "Helvetica", size)
    canvas.drawString(place[0], _PAGE_HEIGHT - place[1], text)


def _draw(canvas: Canvas, shapes: Iterable[Shape], origin: Point, scale: float) -> None:
    canvas.setFillGray(1)
    canvas.setLineWidth(1.2)
    for points, _ in shapes:
        corners = [(origin[0] + x * scale, _PAGE_HEIGHT - origin[1] - y * scale) for x, y in points]
        outline = canvas.beginPath()
        outline.moveTo(*corners[0])
        for corner in corners[1:]:
            outline.lineTo(*corner)
        outline.close()
        canvas.drawPath(outline, fill=1)
