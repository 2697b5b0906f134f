"""Drawing PDFs for the tests. Places are points from the top left of an A4 page."""

import math

import pypdfium2 as pdfium
from PIL import Image
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

WIDTH, HEIGHT = A4


class Sheet:
    def __init__(self, path, **options):
        self.path = path
        self.canvas = Canvas(str(path), pagesize=A4, **options)

    def text(self, x, y, text, size=11, font="Helvetica", colour="black"):
        self.canvas.setFillColor(colour)
        self.canvas.setFont(font, size)
        for index, line in enumerate(text.split("\n")):
            self.canvas.drawString(x, HEIGHT - y - size * (0.75 + 1.25 * index), line)

    def photo(self, x, y, width, height, colour):
        picture = ImageReader(Image.new("RGB", (8, 8), colour))
        self.canvas.drawImage(picture, x, HEIGHT - y - height, width, height)

    def drawing(self, x, y, width, height):
        """A frame with a hole and a row of dowels, which look like the digit 1."""
        self.canvas.rect(x, HEIGHT - y - height, width, height)
        self.canvas.circle(x + width / 2, HEIGHT - y - height / 2, min(width, height) / 4)
        self.canvas.setFillColor("black")
        for dowel in range(3):
            self.canvas.rect(x + 15 + 22 * dowel, HEIGHT - y - height + 10, 3, 14, fill=1)

    def badge(self, x, y, number):
        self.canvas.setFillColor("crimson")
        self.canvas.circle(x + 18, HEIGHT - y - 18, 18, stroke=0, fill=1)
        self.text(x + 18 - 6 * len(str(number)), y + 10, str(number), 22, "Helvetica-Bold", "white")

    def turn(self):
        self.text(WIDTH / 2, HEIGHT - 35, str(self.canvas.getPageNumber()), 11)
        self.canvas.showPage()

    def save(self):
        self.turn()
        self.canvas.save()
        return self.path


def scanned(path, degrees=0.4):
    """The same pages as slightly crooked pictures, with no text."""
    pages = [
        page.render(2).to_pil().rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white")
        for page in pdfium.PdfDocument(path)
    ]
    scan = path.with_name("scan.pdf")
    pages[0].save(scan, save_all=True, append_images=pages[1:], resolution=144)
    return scan


def stored_sideways(path):
    """The same pages as displayed, but stored on their side and away from the origin."""
    source, result = pdfium.PdfDocument(path), pdfium.PdfDocument.new()
    for index in range(len(source)):
        page = result.new_page(HEIGHT + 100, WIDTH + 100)
        content = source.page_as_xobject(index, result).as_pageobject()
        content.transform(pdfium.PdfMatrix().rotate(90, ccw=True).translate(HEIGHT + 60, 40))
        page.insert_obj(content)
        page.gen_content()
        page.set_cropbox(60, 40, HEIGHT + 60, WIDTH + 40)
        page.set_rotation(90)
    result.save(path.with_name("sideways.pdf"))
    return path.with_name("sideways.pdf")


def imposed(path, across, down):
    """The same pages, several to a sheet."""
    source, result = pdfium.PdfDocument(path), pdfium.PdfDocument.new()
    for first in range(0, len(source), across * down):
        sheet = result.new_page(across * WIDTH, down * HEIGHT)
        for place in range(min(across * down, len(source) - first)):
            content = source.page_as_xobject(first + place, result).as_pageobject()
            row, column = divmod(place, across)
            content.transform(
                pdfium.PdfMatrix().translate(column * WIDTH, (down - 1 - row) * HEIGHT)
            )
            sheet.insert_obj(content)
        sheet.gen_content()
    result.save(path.with_name("imposed.pdf"))
    return path.with_name("imposed.pdf")


def box_error(step, x, y, width, height):
    """How far, in points, the step's box is from the given one at its worst corner."""
    left, top, right, bottom = step.box
    return max(
        math.dist((left * WIDTH, top * HEIGHT), (x, y)),
        math.dist((right * WIDTH, bottom * HEIGHT), (x + width, y + height)),
    )
