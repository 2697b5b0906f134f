"""What the readers of the planning sources share: labels, states, tables and whole videos."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self, TypeAlias, TypeVar

from pydantic import BaseModel, FiniteFloat, RootModel, StringConstraints, model_validator

from stepline._support import documents
from stepline._support.files import read_text
from stepline.errors import InputError
from stepline.manual import Step
from stepline.research.datasets.annotated import Action, AnnotatedVideo, Split, States
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.timeline.metrics import Interval

_Model = TypeVar("_Model", bound=BaseModel)

Name: TypeAlias = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
# Narrations begin "Then the man is seen ...", so their bare first word says nothing of the action.
_OPENING_WORDS = frozenset(
    word
    for words in (
        "a an the this another some several two young",
        "i we you he she it they there someone",
        "person people man men woman women boy girl guy lady",
        "and then next now first finally also after",
        "is are see seen shown",
    )
    for word in words.split()
)


class StateSentences(BaseModel):
    """An entry of a file of states. SCHEMA's `description` names the action, so it is not read."""

    before: tuple[str, ...]
    after: tuple[str, ...]

    def states(self) -> States:
        """The sentences as `States`."""
        return States(self.before, self.after)


class TimedSentences(BaseModel):
    """A video in the form of ActivityNet Captions, which TACoS's files share."""

    timestamps: list[tuple[FiniteFloat, FiniteFloat]]
    sentences: list[str]

    @model_validator(mode="after")
    def _is_paired(self) -> Self:
        if len(self.timestamps) != len(self.sentences):
            raise ValueError(f"{len(self.timestamps)} times for {len(self.sentences)} sentences")
        return self


def leading_token(sentence: str) -> str | None:
    """A sentence's weak label: its first word after the subject. None if it has no word."""
    words = _WORD.findall(sentence.casefold().replace("\u2019", "'"))
    content_words = (word for word in words if word.partition("'")[0] not in _OPENING_WORDS)
    return next(content_words, words[0] if words else None)


def by_start(actions: Iterable[Action]) -> list[Action]:
    """The actions of positive length, sorted by start and then by end."""
    lasting = (action for action in actions if action.start < action.end)
    return sorted(lasting, key=lambda action: (action.start, action.end))


def narrated(sentences: Iterable[tuple[str, Interval]]) -> list[Action]:
    """Timed sentences as actions with weak labels, filtered and sorted by `by_start`."""
    return by_start(
        Action(label, start, end, sentence.strip())
        for sentence, (start, end) in sentences
        if (label := leading_token(sentence))
    )


def narrated_video(
    video_id: str,
    split: Split,
    actions: Sequence[Action],
    duration_seconds: float,
    task: str | None = None,
) -> AnnotatedVideo:
    """A video whose sentences are its manual, with a step for each."""
    return AnnotatedVideo(
        id=video_id,
        video_id=video_id,
        manual_id=video_id,
        split=split,
        duration_seconds=duration_seconds,
        steps=[Step(number=number, text=action.text) for number, action in enumerate(actions, 1)],
        spans=[[(action.start, action.end)] for action in actions],
        task=task,
        actions=actions,
    )


def labelled_video(
    video_id: str,
    split: Split,
    actions: Sequence[Action],
    *,
    manual_id: str,
    manual: Iterable[str] = (),
    task: str | None = None,
    duration_seconds: float | None = None,
) -> AnnotatedVideo:
    """A video with a step for each class: those of `manual`, then the others alphabetically.

    The order performed would give the answer away. The duration is by default the last end.
    """
    names = [action.text or action.label for action in actions]
    spans: dict[str, list[Interval]] = {name: [] for name in (*manual, *sorted(names))}
    for name, action in zip(names, actions, strict=True):
        if action.start < action.end:
            spans[name].append((action.start, action.end))
    return AnnotatedVideo(
        id=video_id,
        video_id=video_id,
        manual_id=manual_id,
        split=split,
        duration_seconds=duration_seconds or max(action.end for action in actions),
        steps=[Step(number=number, text=name) for number, name in enumerate(spans, 1)],
        spans=[sorted(step_spans) for step_spans in spans.values()],
        task=task,
        actions=actions,
        may_last_longer=not duration_seconds,
    )


def numbering_repeats(videos: Iterable[AnnotatedVideo]) -> Iterator[AnnotatedVideo]:
    """Footage that is annotated again gets the ids `ID~2`, `ID~3` and so on."""
    seen: Counter[str] = Counter()
    for video in videos:
        seen[video.id] += 1
        if seen[video.id] == 1:
            yield video
        else:
            name = f"{video.id}~{seen[video.id]}"
            has_unique_manual = video.manual_id == video.id
            yield replace(video, id=name, manual_id=name if has_unique_manual else video.manual_id)


def split_files(folder: DataFolder, names: Mapping[str, Split]) -> list[tuple[Split, Path]]:
    """Those of the named files that exist, or an `InputError` if none does."""
    found = [(split, path) for name, split in names.items() if (path := folder.find(name))]
    if not found:
        raise InputError(
            folder.path, f"there is no {' or '.join(names)} in this folder or below it"
        )
    return found


def read_descriptors(folder: DataFolder, source: str) -> Callable[[str, str], States | None]:
    """Looks up SCHEMA's states by task and label, if its file for `source` is in the folder."""
    path = folder.find(f"descriptors_{source}.json")
    tasks = read_model(RootModel[dict[str, dict[str, StateSentences]]], path).root if path else {}
    states = {
        (_lookup_key(task), _lookup_key(label)): sentences.states()
        for task, labels in tasks.items()
        for label, sentences in labels.items()
    }
    return lambda task, label: states.get((_lookup_key(task), _lookup_key(label)))


def read_rows(model: type[_Model], path: Path, has_header: bool = False) -> list[_Model]:
    """A CSV file, checked against `model`, whose fields are the columns if there is no header."""
    columns = None if has_header else list(model.model_fields)
    text = io.StringIO(read_text(path).lstrip("\n") if has_header else read_text(path))
    reader, rows = csv.DictReader(text, columns, skipinitialspace=True, strict=True), []
    try:
        for row in reader:
            # A decimal comma would otherwise shift the times silently.
            if any(row.pop(None, ())):
                raise InputError(path, "there are more cells than columns")
            if any(row.values()):
                rows.append(documents.validate(model, row, path))
    except (csv.Error, InputError) as error:
        cause = error.cause if isinstance(error, InputError) else f"this is not valid CSV ({error})"
        expected = f"expected the columns {', '.join(model.model_fields)}, separated by commas"
        raise InputError(path, f"line {reader.reader.line_num}: {cause}; {expected}") from error
    return rows


def _lookup_key(name: str) -> str:
    """Without case and spaces, as COIN's "AssembleBed" is SCHEMA's "Assemble Bed"."""
    return "".join(name.casefold().split())
