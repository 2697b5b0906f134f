"""Files past the limits, in a process that may use 4 GB."""

import struct
import subprocess
import sys
import zlib

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.support import making

CAPPED = (
    "import resource, runpy; resource.setrlimit(resource.RLIMIT_AS, (4 << 30,) * 2); "
    "runpy.run_module('stepline', run_name='__main__')"
)


def many_pages(path):
    canvas = Canvas(str(path))
    for _ in range(1001):
        canvas.showPage()
    canvas.save()


def vast_picture(path):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    path.mkdir()
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 12_000, 12_000, 8, 6, 0, 0, 0))
    (path / "1.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b""))
    )


FILES = {
    "a.pdf": (many_pages, "more than the limit of 1000"),
    "folder": (vast_picture, "over 120 million pixels"),
    "steps.txt": (lambda path: path.write_text("- Turn it.\n" * 501), "500 is the limit"),
    "endless.txt": (lambda path: path.write_text("- Turn it.\n" * 4_000_000), "at most"),
    "endless.md": (lambda path: path.write_text("- a\n" * 200_000), "at most"),
    "nested.json": (lambda path: path.write_text("[" * 100_000), "nested too deeply"),
    "newer.json": (lambda path: path.write_text('{"format": "stepline.manual/2"}'), "upgrade"),
    "days.mkv": (
        lambda path: making.write_video(path, [making.flat("red")] * 2, [0, 90_000]),
        "over 24 hours",
    ),
    "wall.y4m": (
        lambda path: path.write_text("YUV4MPEG2 W9000 H9000 F1:1 C420\nFRAME\n"),
        "larger than 8K",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused(tmp_path, colours, name):
    (write, message), (video, manual) = FILES[name], colours
    write(path := tmp_path / name)
    files = (path, manual) if name.endswith((".mkv", ".y4m")) else (video, path)
    command = [sys.executable, "-c", CAPPED, "align", *files, "-o", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert name in done.stderr
    assert message in done.stderr
    assert not (tmp_path / "out").exists()
