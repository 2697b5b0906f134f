"""Narrated Instruction Videos (Alayrac et al., 2016), in the files and the split of SCHEMA."""

from collections import defaultdict
from collections.abc import Iterator

from pydantic import BaseModel, FiniteFloat, RootModel

from stepline.research.datasets.annotated import Action, AnnotatedVideo
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import (
    Name,
    labelled_video,
    numbering_repeats,
    read_descriptors,
    split_files,
)


class _Step(BaseModel):
    action: Name
    start: FiniteFloat
    end: FiniteFloat


class _Video(BaseModel):
    task: Name
    steps: list[_Step]


def read_niv(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """From `niv_train.json` and `niv_valid.json`. Actions stay in the file's order."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    videos = [
        (name, split, video)
        for split, path in split_files(folder, {"niv_train.json": "train", "niv_valid.json": "val"})
        for name, video in read_model(RootModel[dict[str, _Video]], path).root.items()
    ]
    listed = folder.find("niv_task.json")
    manuals = read_model(RootModel[dict[str, list[Name]]], listed).root if listed else {}
    labels: dict[str, set[str]] = defaultdict(set)
    for _, _, video in videos:
        labels[video.task] |= {step.action for step in video.steps}
    states = read_descriptors(folder, "niv")
    for name, split, video in videos:
        task = video.task
        # Two released steps have no length. They stay, as the published windows count them.
        actions = [
            Action(step.action, step.start, step.end, states=states(task, step.action))
            for step in video.steps
            if step.start <= step.end
        ]
        if any(action.start < action.end for action in actions):
            manual = [*manuals.get(task, []), *sorted(labels[task])]
            yield labelled_video(name, split, actions, manual_id=task, manual=manual, task=task)
