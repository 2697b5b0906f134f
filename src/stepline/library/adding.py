"""Adding many files: what is new is indexed, and a bad file stops nothing."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from stepline._support.cache import Cache
from stepline._support.files import require_output_folder
from stepline._support.in_turn import map_in_turn
from stepline._support.on_ray import map_on_ray
from stepline._support.progress import announce, counted, progress_bar
from stepline.errors import InputError
from stepline.library.encoders import EncoderChoice, Encoders
from stepline.library.given_steps import GivenSteps, StepFiles
from stepline.library.indexing import Indexer, video_id
from stepline.library.storage.entry import Entry, Listing, Pictures
from stepline.library.storage.header import find_header
from stepline.library.storage.store import Store
from stepline.library.storage.tables import require_hard_links
from stepline.media.finding import video_files

_logger = logging.getLogger(__name__)

# Adding a video again never replaces its steps with worse ones.
_TRUST = {"cuts": 0, "draft": 0, "borrowed": 1, "manual": 2, "timeline": 3}


@dataclass(frozen=True)
class AddResult:
    """What became of each file that `Library.add` was given, or that `Library.update` met.

    Attributes:
        added: The videos that were indexed, or indexed again with other steps.
        unchanged: The videos that the library had already.
        relinked: The videos that the library had, and that had moved.
        failed: The error of each file that could not be added.
    """

    added: list[Path] = field(default_factory=list)
    unchanged: list[Path] = field(default_factory=list)
    relinked: list[Path] = field(default_factory=list)
    failed: dict[Path, InputError] = field(default_factory=dict)


def add_videos(
    folder: Path,
    given: Sequence[Path],
    files: StepFiles,
    load_encoders: Callable[[], Encoders],
    ray: str | None,
) -> AddResult:
    """Each video is stored as soon as it is indexed, so the same call resumes a stopped one."""
    _require_library_or_room(folder)
    paths = video_files(given)
    if files.timeline is not None and len(paths) > 1:
        raise InputError("--timeline", f"a timeline is of one video, but {len(paths)} were given")
    result, steps = AddResult(), GivenSteps.read(files, Cache.open())
    store = Store(folder) if find_header(folder) else None
    new = _sort_out(paths, steps, store, result)
    if len(result.failed) == len(paths):
        return result
    encoders = load_encoders()

    if ray is None or not new:
        outcomes = map_in_turn(Indexer(steps, encoders, folder).index, new, names=new)
    else:
        outcomes = _index_on_ray(new, files, folder, encoders.by_name(), ray)
    for index, outcome in outcomes:
        path = new[index]
        if isinstance(outcome, InputError):
            _fail(path, outcome, result)
            continue
        if store is None:
            store = Store.open_or_create(folder, encoders.header(outcome[0].vectors))
        store.put([outcome])
        result.added.append(path)
    return result


def update_videos(store: Store, load_encoders: Callable[[], Encoders]) -> AddResult:
    """Like `add_videos`, it resumes. A video that has moved stays as it is."""
    outdated = store.outdated()
    names = {listing.id for listing in outdated}
    result = AddResult(unchanged=[one.path for one in store.listings() if one.id not in names])
    if not outdated:
        return result
    encoders = load_encoders()
    indexer = Indexer(GivenSteps.read(StepFiles(), encoders.cache), encoders, store.folder)
    for number, listing in enumerate(outdated, 1):
        announce(f"Video {number} of {len(outdated)}: {listing.path}")
        try:
            if listing.is_missing or video_id(listing.path, encoders.cache) != listing.id:
                raise InputError(listing.path, "it has moved; `stepline library relink` finds it")
            if listing.steps_from == "cuts":
                store.put([indexer.index(listing.path)])
            else:
                pictures = store.pictures(listing.id)
                store.put([(indexer.heard(one), pictures) for one in store.entries([listing.id])])
        except InputError as error:
            _logger.warning("%s; not updated", error)
            result.failed[listing.path] = error
        else:
            result.added.append(listing.path)
    return result


def _require_library_or_room(folder: Path) -> None:
    require_output_folder(folder)
    require_hard_links(folder)
    if folder.is_dir() and find_header(folder) is None:
        for path in folder.iterdir():
            if (
                not path.name.startswith(".")
                and path.suffix != ".lance"
                and not find_header(folder)
            ):
                raise InputError(folder, f"this is no library, and holds other files ({path.name})")


def _sort_out(
    paths: list[Path], steps: GivenSteps, store: Store | None, result: AddResult
) -> list[Path]:
    """The files that need indexing. The others go into `result`."""
    new: dict[str, Path] = {}
    with progress_bar(f"Checking {counted(len(paths), 'file')}", len(paths)) as report:
        for done, path in enumerate(paths):
            report(done)
            try:
                name = video_id(path, Cache.open())
            except InputError as error:
                _fail(path, error, result)
                continue
            known = next(iter(store.listings([name])), None) if store is not None else None
            if name not in new and (known is None or _brings_steps(path, steps, known)):
                new[name] = path
            elif store is not None and known is not None and known.is_missing:
                store.move(name, path.resolve())
                result.relinked.append(path)
            else:
                result.unchanged.append(path)
    return list(new.values())


def _brings_steps(path: Path, steps: GivenSteps, known: Listing) -> bool:
    if _TRUST[steps.source] >= _TRUST[known.steps_from]:
        return (steps.source, steps.digest) != (known.steps_from, known.steps_digest)
    if steps.source == "manual":
        _logger.warning("%s: kept its corrected timeline; remove it to align it anew", path)
    return False


def _index_on_ray(
    paths: list[Path], files: StepFiles, folder: Path, choice: EncoderChoice, address: str
) -> Iterator[tuple[int, tuple[Entry, Pictures] | InputError]]:
    """Workers read and encode, and must see the files under the same paths. They write nothing."""
    files = files._replace(
        **{key: file.resolve() for key, file in files._asdict().items() if isinstance(file, Path)}
    )
    start = partial(_start_indexing, files, folder.resolve(), choice)
    videos = [path.resolve() for path in paths]
    return map_on_ray(start, videos, videos, address, choice.device)


def _start_indexing(
    files: StepFiles, folder: Path, choice: EncoderChoice
) -> Callable[[Path], tuple[Entry, Pictures]]:
    encoders = Encoders(folder, choice)
    return Indexer(GivenSteps.read(files, encoders.cache), encoders, folder).index


def _fail(path: Path, error: InputError, result: AddResult) -> None:
    _logger.warning("%s; not added", error)
    result.failed[path] = error
