"""What `align` saw, kept beside its timeline so that the viewer can align again without a model."""

import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stepline._outputs import writing
from stepline.grounding.evidence import unit_rows
from stepline.grounding.sights import Example, Mentions, Sights, View
from stepline.media.sampling import Cells
from stepline.timeline import Cue, Timeline

EVIDENCE_FILE_NAME = "evidence.npz"

_FORMAT = "stepline.evidence/1"


class StoredSights(NamedTuple):
    """`origins` names each of the sights' steps, or is empty for one that a person added."""

    sights: Sights
    origins: list[str]

    def of(self, timeline: Timeline) -> Sights | None:
        """For its steps as they are now. None if it is another video's, or another manual's."""
        sights, known = self.sights, {name: at for at, name in enumerate(self.origins) if name}
        # An index past the last stands for a step of which nothing is known.
        old = np.array(
            [known.get(next(iter(own.origins), ""), len(self.origins)) for own in timeline.steps]
        )
        views = []
        for view in sights.views:
            if len(steps := np.flatnonzero(np.isin(old, view.steps))):
                views.append(
                    view._replace(
                        steps=steps,
                        step_rows=view.step_rows[np.searchsorted(view.steps, old[steps])],
                    )
                )
        if abs(sights.cells.edges[-1] - timeline.video.duration) > 0.05 or not (
            views or sights.examples
        ):
            return None
        mentions = [
            own._replace(
                meanings=np.pad(own.meanings, ((0, 0), (0, 1)), constant_values=np.nan)[:, old],
                numbers=np.pad(own.numbers, ((0, 0), (0, 1)))[:, old],
            )
            for own in sights.mentions
        ]
        examples = [
            own._replace(spans=[[*own.spans, []][at] for at in old]) for own in sights.examples
        ]
        return Sights(len(old), sights.cells, sights.looks, views, mentions, examples)


def save_sights(sights: Sights, timeline: Timeline, folder: Path) -> None:
    """Of this timeline's steps."""
    arrays: dict[str, Any] = {"format": _FORMAT, **vars(sights.cells)}
    arrays["origins"] = [next(iter(step.origins), "") for step in timeline.steps]
    arrays |= {f"look {at}": _halved(own) for at, own in enumerate(sights.looks)}
    for at, view in enumerate(sights.views):
        arrays |= {f"view {at}": view.cue.value, f"view {at} steps": view.steps}
        arrays[f"view {at} step_rows"] = view.step_rows.astype(np.float32)
        shared = [index for index, own in enumerate(sights.looks) if own is view.cell_rows]
        arrays[f"view {at} cell_rows"] = shared[0] if shared else view.cell_rows.astype(np.float32)
    for at, (cue, *values) in enumerate(sights.mentions):
        arrays[f"mentions {at}"] = cue.value
        arrays |= {
            f"mentions {at} {name}": own
            for name, own in zip(Mentions._fields[1:], values, strict=True)
        }
    for at, example in enumerate(sights.examples):
        spans = [(step, *span) for step, own in enumerate(example.spans) for span in own]
        arrays |= {f"example {at}": example.edges, f"example {at} spans": spans}
        arrays |= {
            f"example {at} look {index}": _halved(own) for index, own in enumerate(example.looks)
        }
    with writing(folder / EVIDENCE_FILE_NAME) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)


def load_sights(folder: Path) -> StoredSights | None:
    """None if the file is missing, damaged or of another version. `align` makes it again."""
    try:
        with (
            (folder / EVIDENCE_FILE_NAME).open("rb") as file,
            np.load(file, allow_pickle=False) as stored,
        ):
            return _parsed(dict(stored)) if str(stored["format"]) == _FORMAT else None
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
        return None


def _parsed(arrays: dict[str, Any]) -> StoredSights:
    def names(kind: str) -> list[str]:
        return [name for at in range(len(arrays)) if (name := f"{kind} {at}") in arrays]

    origins = arrays["origins"].tolist()
    looks = [arrays[name].astype(np.float32) for name in names("look")]
    views = []
    for name in names("view"):
        steps, step_rows, cell_rows = (arrays[f"{name} {part}"] for part in View._fields[1:])
        views.append(
            View(
                Cue(str(arrays[name])),
                steps,
                step_rows,
                cell_rows if cell_rows.ndim else looks[cell_rows],
            )
        )
    mentions = [
        Mentions(
            Cue(str(arrays[name])), *(arrays[f"{name} {part}"] for part in Mentions._fields[1:])
        )
        for name in names("mentions")
    ]
    examples = [
        Example(
            arrays[name],
            [arrays[own].astype(np.float32) for own in names(f"{name} look")],
            [
                [(start, end) for at, start, end in arrays[f"{name} spans"].tolist() if at == step]
                for step in range(len(origins))
            ],
        )
        for name in names("example")
    ]
    cells = Cells(*(arrays[name] for name in Cells.__dataclass_fields__))
    return StoredSights(Sights(len(origins), cells, looks, views, mentions, examples), origins)


def _halved(rows: Any) -> Any:
    return unit_rows(rows).astype(np.float16)
