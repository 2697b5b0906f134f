"""CaptainCook4D (Peddi et al., 2024): recipes cooked with skipped, swapped and repeated steps."""

import csv
import difflib
import hashlib
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pydantic import BaseModel, FiniteFloat, RootModel

from stepline._support.documents import read_versioned
from stepline._support.files import read_text
from stepline.errors import InputError
from stepline.manual import Step
from stepline.research.datasets.annotated import SPLITS, Action, AnnotatedVideo, States
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import StateSentences, by_start
from stepline.timeline.metrics import Interval

_STATES_FILE = Path(__file__).with_name("captaincook4d_states.json")
_REWORDED_STATES_FILE = _STATES_FILE.with_name("captaincook4d_reworded_states.json")


class _Step(BaseModel):
    start_time: FiniteFloat
    end_time: FiniteFloat
    description: str


class _Recording(BaseModel):
    activity_name: str
    steps: list[_Step]


class _TaskGraph(BaseModel):
    steps: dict[int, str]
    edges: list[tuple[int, int]]


class _StatesFile(BaseModel):
    states: dict[str, StateSentences]

    def of(self, description: str) -> States | None:
        found = self.states.get(hashlib.sha256(description.encode()).hexdigest()[:12])
        return found.states() if found else None


def read_captaincook4d(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """Read the split by recording. All videos of a recipe list its steps in the same order.

    The annotations list steps as they were performed, which would give the answer away. The order
    is that of `manuals.json` ({recipe: [descriptions]}), or else one that the task graph allows.
    """
    annotations = folder.require("complete_step_annotations.json")
    recordings = read_model(RootModel[dict[str, _Recording]], annotations).root
    lists_by_name = RootModel[dict[str, list[str]]]
    splits = read_model(lists_by_name, folder.require("recordings_data_split_combined.json")).root
    listed = folder.find("manuals.json")
    manuals = read_model(lists_by_name, listed).root if listed else {}
    durations = _durations_seconds(folder)
    described, reworded = (
        read_versioned(_StatesFile, path, "stepline.states/1")
        for path in (_STATES_FILE, _REWORDED_STATES_FILE)
    )
    for split in SPLITS:
        for name in splits.get(split, []):
            if name not in recordings or name not in durations:
                raise InputError(folder.path, f"the recording {name} is in a split, but unknown")
            recipe = recordings[name].activity_name
            if recipe not in manuals:
                manuals[recipe] = _task_graph_order(folder, recipe)
            manual = manuals[recipe]
            spans: list[list[Interval]] = [[] for _ in manual]
            actions = []
            for step in recordings[name].steps:
                if step.start_time >= 0:
                    if (index := _nearest(step.description, manual)) is None:
                        cause = f'"{step.description}" of {name} is no step of {recipe}'
                        raise InputError(annotations, cause)
                    label, span = manual[index], (step.start_time, step.end_time)
                    spans[index].append(span)
                    states, other_words = (
                        file.of(label) or file.of(step.description)
                        for file in (described, reworded)
                    )
                    actions.append(Action(label, *span, states=states, reworded_states=other_words))
            steps = [Step(number=number, text=text) for number, text in enumerate(manual, 1)]
            if actions := by_start(actions):
                yield AnnotatedVideo(
                    id=name,
                    video_id=name,
                    manual_id=recipe,
                    split=split,
                    duration_seconds=durations[name],
                    steps=steps,
                    spans=spans,
                    task=recipe,
                    actions=actions,
                )


def _nearest(description: str, manual: list[str]) -> int | None:
    """The index of the closest step. A few steps are worded differently from file to file."""
    same = [description] if description in manual else []
    matches = same or difflib.get_close_matches(description, manual, n=1)
    return manual.index(matches[0]) if matches else None


def _task_graph_order(folder: DataFolder, recipe: str) -> list[str]:
    path = folder.require(f"task_graphs/{recipe.lower().replace(' ', '')}.json")
    graph = read_model(_TaskGraph, path)
    sorter: TopologicalSorter[int] = TopologicalSorter({step: [] for step in graph.steps})
    for before, after in graph.edges:
        sorter.add(after, before)
    try:
        ordered = dict.fromkeys(graph.steps[step] for step in sorter.static_order())
    except (CycleError, KeyError) as error:
        raise InputError(path, "the edges do not put the steps in an order") from error
    return [text for text in ordered if text not in ("START", "END")]


def _durations_seconds(folder: DataFolder) -> dict[str, float]:
    path = folder.require("video_information.csv")
    try:
        rows = csv.DictReader(read_text(path).splitlines())
        return {row["recording_id"]: float(row["duration(sec)"]) for row in rows}
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        cause = "expected the columns recording_id and duration(sec), as released"
        raise InputError(path, cause) from error
