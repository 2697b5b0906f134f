"""Timelines read from stepline's JSON, or from ELAN, Label Studio, WebVTT and CSV."""

from collections.abc import Sequence
from pathlib import Path

from stepline._support import documents
from stepline._support.files import StrPath, require_file
from stepline.manual import Step
from stepline.timeline import Timeline

__all__ = ["is_exchange_file", "read_timeline"]

_SUFFIXES = (".eaf", ".vtt", ".csv", ".tsv")


def read_timeline(path: StrPath, *, steps: Sequence[Step] = ()) -> Timeline:
    """Read a timeline, or an ELAN, Label Studio, WebVTT or CSV file as one.

    Args:
        path: The file. A folder stands for the `timeline.json` in it.
        steps: The manual's steps, for a file that stepline did not export. The file's labels are
            matched to them by number or text, and a step that the file does not name is absent.

    Returns:
        The timeline, with absolute paths to its video and pictures.

    Raises:
        InputError: The file cannot be read as any of these.
    """
    path = Path(path)
    if path.is_dir() or not is_exchange_file(path):
        return Timeline.load(path)
    from stepline.timeline.formats import assembly, elan, label_studio, table, webvtt

    readers = dict(zip(_SUFFIXES, (elan, webvtt, table, table), strict=True))
    marks, legend = readers.get(path.suffix.lower(), label_studio).read(path)
    return assembly.assemble(marks, legend, steps, path)


def is_exchange_file(path: Path) -> bool:
    """Whether a file is in another program's format, going by its suffix or its JSON's shape."""
    require_file(path)
    if path.suffix.lower() in _SUFFIXES:
        return True
    content = documents.read_json(path)
    return isinstance(content, list) or (isinstance(content, dict) and "data" in content)
