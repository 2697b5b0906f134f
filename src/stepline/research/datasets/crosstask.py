"""CrossTask (Zhukov et al., 2019): the 18 primary tasks, whose steps are merged by name."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, FiniteFloat, PositiveInt, RootModel

from stepline._support.files import read_text
from stepline.errors import InputError
from stepline.research.datasets.annotated import Action, AnnotatedVideo, Split
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import (
    Name,
    by_start,
    labelled_video,
    numbering_repeats,
    read_descriptors,
    read_rows,
)

_LINES_PER_TASK = 5
_PLATE_FILES: dict[Split, str] = {
    "train": "cross_task_data_False.json",
    "val": "cross_task_data_True.json",
}


class _Task(NamedTuple):
    name: str
    steps: list[str]


class _Span(BaseModel):
    step: PositiveInt
    start: FiniteFloat
    end: FiniteFloat


class _Listed(BaseModel):
    task: Name
    vid: Name
    url: str | None = None


class _PlateEntry(BaseModel):
    id: _Listed


def read_crosstask(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """Use PlaTe's split if its files are there. Otherwise `videos_val.csv` lists the val split."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    tasks = _read_tasks(folder.require("tasks_primary.txt"))
    states = read_descriptors(folder, "crosstask")
    for split, path in _annotation_files(folder):
        # Video ids can hold underscores, but task ids are numbers.
        task_id, _, video_id = path.stem.partition("_")
        if (task := tasks.get(task_id)) is None:
            raise InputError(path, f"there is no task {task_id} in tasks_primary.txt")
        actions = []
        for span in read_rows(_Span, path):
            if span.step > len(task.steps):
                cause = f"it has step {span.step}, but task {task_id} has {len(task.steps)} steps"
                raise InputError(path, cause)
            label = task.steps[span.step - 1]
            actions.append(Action(label, span.start, span.end, states=states(task.name, label)))
        if actions := by_start(actions):
            yield labelled_video(
                video_id, split, actions, manual_id=task_id, manual=task.steps, task=task.name
            )


def _read_tasks(path: Path) -> dict[str, _Task]:
    lines = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    tasks = {}
    for first in range(0, len(lines), _LINES_PER_TASK):
        block = lines[first : first + _LINES_PER_TASK]
        steps = [step.strip() for step in block[-1].split(",")]
        if len(block) < _LINES_PER_TASK or block[3] != str(len(steps)) or not all(steps):
            expected = "an id, a name, an address, the number of steps and that many steps"
            raise InputError(path, f'the task that begins "{block[0]}" should have {expected}')
        tasks[block[0]] = _Task(block[1], steps)
    return tasks


def _annotation_files(folder: DataFolder) -> list[tuple[Split, Path]]:
    if any(folder.find(name) for name in _PLATE_FILES.values()):
        return [
            (split, folder.require(f"annotations/{entry.id.task}_{entry.id.vid}.csv"))
            for split, name in _PLATE_FILES.items()
            for entry in read_model(RootModel[list[_PlateEntry]], folder.require(name)).root
        ]
    val = {f"{row.task}_{row.vid}" for row in read_rows(_Listed, folder.require("videos_val.csv"))}
    # The narration constraints are unpacked beside the annotations, under the same names.
    paths = [path for path in folder.files if path.match("annotations/[0-9]*_*.csv")]
    if not paths:
        cause = "there is no annotations/TASK_VIDEO.csv in this folder or below it"
        raise InputError(folder.path, cause)
    return [("val" if path.stem in val else "train", path) for path in paths]
