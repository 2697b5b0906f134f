import errno
import os
import signal
import subprocess
import sys
from itertools import count

import numpy as np
import pytest

from stepline import InputError, Library, SteplineError
from stepline.library.storage import tables
from stepline.library.storage.entry import Pictures
from stepline.library.storage.store import Store
from tests.support.libraries import HEADER, entry

WRITER = """
import sys
from pathlib import Path
from stepline.library.storage.store import Store
from tests.support.libraries import HEADER, entry
{}
store = Store.open_or_create(Path(sys.argv[1]), HEADER)
for number in range(int(sys.argv[2]), int(sys.argv[3])):
    store.put([entry(number)])
    print(number, flush=True)
"""


def writer(folder, first, stop, setup=""):
    command = [sys.executable, "-c", WRITER.format(setup), folder, str(first), str(stop)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def whole_videos(folder):
    """The numbers of the library's videos, each checked against what was put in."""
    store = Store(folder)
    numbers = sorted(int(listing.id, 16) for listing in store.listings())
    for number in numbers:
        expected, pictures = entry(number)
        [found] = store.entries([expected.listing.id])
        assert (found.vectors.frames[0] == expected.vectors.frames[0]).all()
        assert store.pictures(found.listing.id) == pictures
        assert store.nearest("pictures", expected.vectors.frames[0][3], 8)[0] == found.listing.id
    return numbers


def row_counts(store):
    return [
        store._tables[name].count_rows() for name in ("videos", "contents", "pictures", "sentences")
    ]


@pytest.fixture
def store(tmp_path):
    return Store.open_or_create(tmp_path / "library", HEADER)


def test_replacing_and_removing_leave_no_rows_behind(store):
    store.put([entry(1), entry(2)])
    store.put([entry(1, 'it\'s "new"')])
    assert store.entries([f"{1:016x}"])[0].steps[0].text == 'it\'s "new"'
    assert row_counts(store) == [2, 2, 16, 2]
    store.remove([f"{2:016x}"])
    assert (whole_videos(store.folder), row_counts(store)) == ([1], [1, 1, 8, 1])


def test_a_stop_at_any_write_keeps_the_old_or_the_new_video_and_is_cleared_up(store, monkeypatch):
    store.put([entry(1, "old")])
    table_type, texts = type(store._tables["videos"]), []
    for writes_left in count():
        writes = count(writes_left, -1)

        def failing(write, writes=writes):
            def call(*arguments, **options):
                if not next(writes):
                    raise RuntimeError("No space left on device")
                return write(*arguments, **options)

            return call

        with monkeypatch.context() as patch:
            for name in ("add", "delete", "merge_insert"):
                patch.setattr(table_type, name, failing(getattr(table_type, name)))
            try:
                store.put([entry(1, "new")])
                break
            except SteplineError as error:
                assert "cannot be read or written (No space left" in str(error)
        assert whole_videos(store.folder) == [1]
        texts.append(store.entries([f"{1:016x}"])[0].steps[0].text)
    assert texts == ["old"] * 5 + ["new"] * 4
    assert row_counts(store) == [1, 1, 8, 1]


def test_a_killed_writer_leaves_every_finished_video(tmp_path):
    with writer(tmp_path, 0, 1000) as process:
        for _ in range(5):
            process.stdout.readline()
        process.send_signal(signal.SIGKILL)
    numbers = whole_videos(tmp_path)
    assert numbers == list(range(max(len(numbers), 5)))
    store = Store(tmp_path)
    store.put([entry(2000)])
    assert row_counts(store)[:2] == [len(numbers) + 1] * 2


def test_a_disk_that_takes_no_more_gives_a_plain_error(store):
    store.put([entry(0)])
    setup = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    _, error = writer(store.folder, 1, 2, setup).communicate()
    assert "SteplineError" in error.splitlines()[-1]
    assert whole_videos(store.folder) == [0]


def test_two_writers_from_the_first_video_on(tmp_path):
    for process in [writer(tmp_path, 0, 8), writer(tmp_path, 4, 12)]:
        assert process.communicate()[1] == ""
    assert whole_videos(tmp_path) == list(range(12))
    assert row_counts(Store(tmp_path)) == [12, 12, 96, 12]


def test_full_shards_are_indexed_and_all_are_searched_and_cleared(store, monkeypatch):
    for name, value in [("_SHARD_ROWS", 200), ("_PARTITIONS", 4), ("_MAX_SMALL_FRAGMENTS", 2)]:
        monkeypatch.setattr(tables, name, value)
    reader = Store(store.folder)
    (store.folder / "pictures_2.lance").mkdir()
    for first in range(0, 60, 5):
        store.put([entry(number) for number in range(first, first + 5)])
        assert len(reader) == first + 5
    store.remove([f"{1:016x}", f"{30:016x}"])
    shards = reader._tables._shards("pictures")
    assert [(shard.count_rows(), len(shard.list_indices())) for shard in shards] == [
        (192, 1),
        (192, 1),
        (80, 0),
    ]
    for number in (0, 33, 59):
        vector = entry(number)[0].vectors.frames[0][0].astype(np.float32)
        found = reader.nearest("pictures", vector, 5)
        assert found[0] == f"{number:016x}"
        assert found == reader.nearest("pictures", vector, 5, exact=True)


def test_another_header_or_a_newer_format_is_refused(store):
    other = HEADER.model_copy(update={"sentence_encoder": HEADER.picture_encoders[0]})
    with pytest.raises(InputError, match=r"made with eyes.* ears.*cannot use eyes.* eyes"):
        Store.open_or_create(store.folder, other)
    header = store.folder / "library.json"
    header.write_text(header.read_text().replace("library/3", "library/4"))
    with pytest.raises(InputError, match="newer than this stepline"):
        Store(store.folder)


def test_a_library_that_lost_its_header_is_not_started_afresh(store):
    store.put([entry(1)])
    (store.folder / "library.json").unlink()
    with pytest.raises(InputError, match=r"has lost its library\.json"):
        Store.open_or_create(store.folder, HEADER)


def test_a_removed_video_leaves_nothing_on_the_disk(store):
    def on_disk():
        return b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())

    secret, _ = entry(1, "Zq7 secret recipe")
    photo = np.random.default_rng(0).bytes(64)
    store.put([entry(1, "Xw9 first draft")])
    store.put([(secret, Pictures([photo], [b""])), *(entry(number) for number in range(2, 30))])
    vector = secret.vectors.frames[0][0].astype(np.float16).tobytes()
    traces = [b"Xw9 first draft", b"Zq7 secret recipe", photo, vector, bytes(secret.listing.path)]
    assert [trace in on_disk() for trace in traces] == [True] * 5
    assert store.mentioning("a secret", 5) == [secret.listing.id]
    store.remove([secret.listing.id])
    assert store.mentioning("a secret", 5) == []
    assert [trace in on_disk() for trace in traces] == [False] * 5
    assert whole_videos(store.folder) == list(range(2, 30))


@pytest.mark.parametrize("text", ["washing thumbs", '"THUMB', "thumb AND NOT (", "x' OR thumb:*"])
def test_words_are_searched_by_their_stems_and_stay_text(store, text):
    store.put([entry(1, "Rub each thumb"), entry(2, "Dry the hands")])
    assert store.mentioning(text, 5) == [f"{1:016x}"]


def test_a_drive_without_hard_links_is_named_as_the_cause(store, tmp_path, monkeypatch):
    def link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", link)
    for change in (lambda: Library(tmp_path / "new").add("a.mp4"), lambda: store.put([entry(1)])):
        with pytest.raises(InputError, match=r"needs hard links.*exFAT"):
            change()
    assert not (tmp_path / "new").exists()


def test_a_question_outlasts_a_removal_that_erases_what_it_was_reading(store, monkeypatch):
    store.put([entry(1), entry(2)])
    reader, query_type = Store(store.folder), type(store._tables["videos"].search())
    to_arrow = query_type.to_arrow

    def overtaken(query):
        monkeypatch.setattr(query_type, "to_arrow", to_arrow)
        store.remove([f"{1:016x}"])
        raise RuntimeError("lance error: Not found")

    monkeypatch.setattr(query_type, "to_arrow", overtaken)
    assert [listing.id for listing in reader.listings()] == [f"{2:016x}"]
