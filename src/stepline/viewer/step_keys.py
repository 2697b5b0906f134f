"""Keys that identify steps to the page, and stay the same when steps are renumbered."""

from itertools import count

from stepline.timeline import AlignedStep, Timeline
from stepline.timeline.origins import step_identity
from stepline.viewer.draft_edits import Divide, Join
from stepline.viewer.manual_edits import AddStep, Cut, Drop, Merge
from stepline.viewer.marking import Mark


def keys_of(timeline: Timeline) -> list[str]:
    """Keys made from the steps' content, so that they are the same after `align` or a restart."""
    keys: list[str] = []
    for step in timeline.steps:
        keys.append(_free_key(step, keys))
    return keys


def keys_after(edit: object, keys: list[str], edited: Timeline) -> list[str]:
    """A step keeps its key when its content is edited, and a merged one has the first's."""
    keys = list(keys)
    if isinstance(edit, AddStep | Cut | Divide | Mark) and len(edited.steps) > len(keys):
        keys.insert(edit.step, _free_key(edited.steps[edit.step], keys))
    elif isinstance(edit, Merge | Join):
        del keys[edit.step]
    elif isinstance(edit, Drop):
        del keys[edit.step - 1]
    return keys


def _free_key(step: AlignedStep, taken: list[str]) -> str:
    name = step_identity(step)
    return next(key for number in count(1) if (key := f"{name}.{number}") not in taken)
