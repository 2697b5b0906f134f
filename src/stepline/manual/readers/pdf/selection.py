"""Parsing the page ranges of `--pages`."""

import re
from collections.abc import Iterable
from pathlib import Path

from stepline.errors import InputError

# The first and last page of each range. None stands for the PDF's last page.
Ranges = list[tuple[int, int | None]]

_RANGE = re.compile(r"(\d{1,9})(?:(-)(\d{1,9})?)?")


def read_ranges(pages: str | Iterable[int] | None) -> Ranges:
    """Parse text such as `3-10,14,20-`, or a list of page numbers. None means all pages."""
    if pages is None:
        return [(1, None)]
    text = pages if isinstance(pages, str) else ",".join(map(str, pages))
    ranges: Ranges = []
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-\u2013]\s*", "-", text).strip(",; ")):
        match = _RANGE.fullmatch(part)
        if not match or not 0 < int(match[1]) <= int(match[3] or match[1]):
            raise InputError("pages", f'expected pages from 1 on, such as 3-10,14, got "{text}"')
        ranges.append(
            (int(match[1]), None if match[2] and not match[3] else int(match[3] or match[1]))
        )
    return ranges


def page_numbers(ranges: Ranges, page_count: int, path: Path) -> list[int]:
    """The selected page numbers, sorted and without repeats."""
    if (highest := max(last or first for first, last in ranges)) > page_count:
        raise InputError(path, f"there is no page {highest}; the last is page {page_count}")
    return sorted(
        {number for first, last in ranges for number in range(first, (last or page_count) + 1)}
    )
