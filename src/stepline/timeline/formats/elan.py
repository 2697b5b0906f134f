"""ELAN's annotation format, EAF 2.7."""

import mimetypes
import re
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from stepline._support.documents import resolve_named_file
from stepline._support.files import read_text
from stepline.errors import InputError
from stepline.timeline import Timeline
from stepline.timeline.formats.labels import Legend, Mark, title_of
from stepline.timeline.step_words import UNPRINTABLE
from stepline.timeline.steps import Stretch

_TIER, _CYCLES_TIER = "steps", "cycles"
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv2.7.xsd",
}


def text(timeline: Timeline, legend: Legend) -> str:
    """The EAF file. A tier cannot hold overlapping spans, so those go to `steps 2` and so on."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE=now, FORMAT="2.7", VERSION="2.7")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if (video := timeline.video.path) and legend.video:
        kind = mimetypes.guess_type(video.name)[0] or "video/*"
        # ELAN reads both as plain paths, without unescaping. It requires the first, and where that
        # leads nowhere follows the second, so no full path has to be given away.
        name = UNPRINTABLE.sub("_", legend.video)
        SubElement(
            header,
            "MEDIA_DESCRIPTOR",
            MEDIA_URL=f"file:///{name if Path(name).is_absolute() else Path(name).name}",
            MIME_TYPE=kind,
            RELATIVE_MEDIA_URL=name if name.startswith("../") else f"./{name}",
        )
    SubElement(header, "PROPERTY", NAME="stepline").text = legend.to_line()

    titled: list[tuple[Stretch, str, str]] = [
        (span, title_of(step), _TIER) for step in timeline.steps for span in step.spans
    ]
    titled += [(cycle, f"Cycle {at}", _CYCLES_TIER) for at, cycle in enumerate(legend.cycles, 1)]
    annotations = sorted(
        (start := round(1000 * one.start), max(round(1000 * one.end), start + 1), title, kind)
        for one, title, kind in titled
    )
    order = SubElement(root, "TIME_ORDER")
    slots = sorted(
        (annotation[side], index, side)
        for index, annotation in enumerate(annotations)
        for side in (0, 1)
    )
    names = {slot[1:]: f"ts{number}" for number, slot in enumerate(slots, 1)}
    for slot in slots:
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=names[slot[1:]], TIME_VALUE=str(slot[0]))
    tiers: dict[str, dict[Element, int]] = {}
    for index, (start, end, title, kind) in enumerate(annotations):
        busy_until = tiers.setdefault(kind, {})
        tier = next((tier for tier, until in busy_until.items() if until <= start), None)
        if tier is None:
            name = f"{kind} {len(busy_until) + 1}" if busy_until else kind
            tier = SubElement(root, "TIER", TIER_ID=name, LINGUISTIC_TYPE_REF="step")
        busy_until[tier] = end
        times = {"TIME_SLOT_REF1": names[index, 0], "TIME_SLOT_REF2": names[index, 1]}
        annotation = SubElement(
            SubElement(tier, "ANNOTATION"),
            "ALIGNABLE_ANNOTATION",
            times,
            ANNOTATION_ID=f"a{index + 1}",
        )
        SubElement(annotation, "ANNOTATION_VALUE").text = title
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="step", TIME_ALIGNABLE="true")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def read(path: Path) -> tuple[list[Mark], Legend]:
    """Read the tiers whose names begin with `step`, or else the only one with annotations.

    Whatever lies on a tier whose name begins with `cycle` is a cycle.
    """
    content = read_text(path).lstrip()
    if "<!DOCTYPE" in content:
        raise InputError(path, "an ELAN file has no DOCTYPE")
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise InputError(path, f"this is not valid XML ({error})") from error
    tiers = [tier for tier in root.iter("TIER") if tier.find(".//ALIGNABLE_ANNOTATION") is not None]
    of_cycles = [tier for tier in tiers if tier.get("TIER_ID", "").lower().startswith("cycle")]
    tiers = [tier for tier in tiers if tier not in of_cycles]
    chosen = [tier for tier in tiers if tier.get("TIER_ID", "").lower().startswith("step")] or tiers
    if chosen is tiers and len(tiers) > 1:
        raise InputError(path, f'several tiers have annotations; name the right one "{_TIER}"')
    slots = {
        slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE", "") for slot in root.iter("TIME_SLOT")
    }
    marks = []
    for tier, annotation in (
        (read, one) for read in [*chosen, *of_cycles] for one in read.iter("ALIGNABLE_ANNOTATION")
    ):
        start, end = (slots.get(annotation.get(f"TIME_SLOT_REF{side}"), "") for side in (1, 2))
        if not (start.isdecimal() and end.isdecimal()):
            raise InputError(path, f"the annotation {annotation.get('ANNOTATION_ID')} has no time")
        if (
            title := "Cycle 1"
            if tier in of_cycles
            else annotation.findtext("ANNOTATION_VALUE", "").strip()
        ):
            marks.append(Mark.titled(title, float(start) / 1000, float(end) / 1000))
    return sorted(marks, key=lambda mark: mark.times or ()), _legend(root, path)


def _legend(root: Element, path: Path) -> Legend:
    if line := root.findtext("HEADER/PROPERTY[@NAME='stepline']"):
        return Legend.parse(line, path)
    if (media := root.find("HEADER/MEDIA_DESCRIPTOR")) is None:
        return Legend()
    relative = media.get("RELATIVE_MEDIA_URL", "").removeprefix("file:/")
    # Two slashes lead to a network share, and three to a root or a drive.
    absolute = re.sub(r"^file:(///(?=\w:)|//(?=/))?", "", media.get("MEDIA_URL", ""))
    # Other programs escape these paths.
    for name in filter(None, (relative, unquote(relative), absolute, unquote(absolute))):
        if resolve_named_file(name, path).is_file():
            return Legend(video=name)
    return Legend(video=absolute or None)
