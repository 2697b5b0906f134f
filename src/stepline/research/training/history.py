"""A run's history, as a table."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from stepline._support.outputs import write_output

HISTORY_FILE_NAME = "history.csv"

# An epoch's number, losses and validation metrics.
Epoch: TypeAlias = dict[str, float]


def write_history(folder: Path, histories: Mapping[str, Sequence[Epoch]]) -> None:
    """A row for each epoch of each stage."""
    rows = [
        {"stage": stage} | {name: f"{value:.6g}" for name, value in epoch.items()}
        for stage, history in histories.items()
        for epoch in history
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    write_output(folder / HISTORY_FILE_NAME, text.getvalue())


def validation_miou(folder: Path, chosen_by: str) -> float | None:
    """That of a grounder's chosen epoch. None if the history is gone, or was rewritten."""
    try:
        with (folder / HISTORY_FILE_NAME).open(encoding="utf-8", newline="") as file:
            epochs = [row for row in csv.DictReader(file) if row.get("val/miou")]
        return float(max(epochs, key=lambda row: float(row[f"val/{chosen_by}"]))["val/miou"])
    except (OSError, ValueError, KeyError, csv.Error):
        return None
