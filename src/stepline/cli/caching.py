"""The `cache` command."""

import re
from typing import Annotated

import typer

from stepline.cli.options import JsonOption
from stepline.errors import InputError

_SIZE = re.compile(r"(\d{1,12}(?:[.,]\d{1,2})?) ?([kmgt]?)b?")


def cache(
    trim: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", help="Delete what was used longest ago, down to 500MB, 2GB or 0."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show what the cache holds, or trim it."""
    from rich.console import Console
    from rich.filesize import decimal

    from stepline._support.cache import Cache
    from stepline._support.documents import to_json
    from stepline.cli import output as show

    user_cache = Cache.open()
    if trim is not None:
        user_cache.trim(_size_bytes(trim))
    kinds = {
        kind: {"entries": len(sizes), "bytes": sum(sizes)}
        for kind, sizes in user_cache.sizes().items()
    }
    total = sum(usage["bytes"] for usage in kinds.values())
    if as_json:
        show.json_text(to_json({"folder": str(user_cache.folder), "bytes": total, "kinds": kinds}))
        return
    table = show.new_table("Kind", "Entries", "Size", left=("Kind",))
    for kind, usage in kinds.items():
        table.add_row(kind, f"{usage['entries']:,}", decimal(usage["bytes"]))
    if kinds:
        Console().print(table)
    print(f"{decimal(total)} in {user_cache.folder}")


def _size_bytes(text: str) -> float:
    match = _SIZE.fullmatch(text.strip().lower())
    number = float(match[1].replace(",", ".")) if match else 0
    # A bare 500 might mean megabytes, and taking it as bytes would empty the cache.
    if not match or (number and not match[2]):
        raise InputError("--trim", f'expected a size such as 500MB, 2GB or 0, got "{text}"')
    return number * 1000 ** " kmgt".index(match[2] or " ")
