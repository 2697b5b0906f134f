import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import mean

import pytest

from stepline import InputError
from stepline.research.cvspp.building import Annotations, build_episodes
from stepline.research.cvspp.episodes import EpisodeSettings, Role, windows_of
from stepline.research.cvspp.storage import read_episodes, write_episodes
from stepline.research.datasets.annotated import SPLITS, States
from tests.support import FORMATS
from tests.support.planted_plans import video

LABELS = ["chop", "fry", "mix", "pour", "bake", "cool", "slice", "serve", "wash", "dry"]


def videos(splits=SPLITS, count=30, tasks=5):
    """Every other one is long."""
    return [
        video(f"{split}{at}", LABELS[: 10 if at % 2 else 3], tasks and f"task {at % tasks}", split)
        for split in splits
        for at in range(count)
    ]


def build(given=None, usable=(), top_up=False, **settings):
    annotations = Annotations("own", Path("data"), given or videos(), usable)
    return build_episodes(annotations, EpisodeSettings(**settings), [], top_up)


def test_windows_keep_repeats_and_are_asked_for_by_their_neighbours_or_their_states():
    plain = video("v", ["chop", "fry", "fry", "mix", "pour"])
    assert [(own.plan, own.query) for own in windows_of(plain, 3)] == [
        (("chop", "fry", "fry"), ("Nothing has happened yet.", "mix")),
        (("fry", "fry", "mix"), ("chop", "pour")),
        (("fry", "mix", "pour"), ("fry", "Nothing more happens.")),
    ]
    actions = [
        own._replace(states=States((f"b{at}", "too"), (f"a{at}",)))
        for at, own in enumerate(plain.actions)
    ]
    assert windows_of(replace(plain, actions=actions), 3)[1].query == ("b1 too", "a3")
    assert windows_of(plain, 6) == []


@pytest.mark.parametrize("regime", ["distinct-task", "same-task", "mixed"])
def test_negatives_have_their_roles_and_come_from_their_splits(regime):
    by_id, built = {own.id: own for own in videos()}, build(regime=regime)
    for split, allowed in [("train", {"train"}), ("val", {"val"}), ("test", {"val", "test"})]:
        drawn = {by_id[c.clip.video].split for own in built.episodes[split] for c in own.candidates}
        assert drawn == allowed
    for episode in built.episodes["test"]:
        assert len({own.clip for own in episode.candidates}) == 4
        assert (
            len(
                {
                    own.clip.start == 0 and own.clip.end == by_id[own.clip.video].duration_seconds
                    for own in episode.candidates
                }
            )
            == 1
        )
        for clip, role in episode.candidates:
            is_same_video = clip.video == episode.footage
            assert is_same_video == (role in (Role.RIGHT, Role.WRONG_WINDOW))
            assert (by_id[clip.video].task != episode.task) == (role is Role.OTHER_TASK)
            start, end = episode.window
            if role is Role.WRONG_WINDOW:
                assert end <= clip.start or clip.end <= start
            if role is Role.RIGHT:
                assert clip.start <= start < end <= clip.end
        if regime == "distinct-task":
            assert len({by_id[own.clip.video].task for own in episode.candidates}) == 4
    used = {role.value for role, count in built.summary.negatives.items() if count}
    assert (
        used == {"distinct-task": {"WA"}, "same-task": {"WV"}, "mixed": {"WV", "WO", "WA"}}[regime]
    )


def test_a_large_sources_test_negatives_are_test_videos():
    built = build_episodes(Annotations("coin", Path("data"), videos(), ()), EpisodeSettings(), [])
    drawn = {own.clip.video for episode in built.episodes["test"] for own in episode.candidates}
    assert all(name.startswith("test") for name in drawn)


def test_neither_position_nor_length_tells_the_right_candidate():
    episodes = build(videos(count=200)).episodes["test"]
    positions = Counter(episode.right for episode in episodes)
    assert [positions[at] / len(episodes) for at in range(4)] == pytest.approx([0.25] * 4, abs=0.05)
    right, wrong = (
        mean(c.clip.end for own in episodes for c in own.candidates if c.role is role)
        for role in (Role.RIGHT, Role.OTHER_TASK)
    )
    assert wrong == pytest.approx(right, rel=0.03)


def test_the_seed_decides_the_candidates_and_the_order_of_the_files_does_not():
    assert sorted(build(videos()[::-1]).episodes["test"]) == sorted(build().episodes["test"])
    assert build(seed=1).episodes["test"] != build().episodes["test"]


@pytest.mark.parametrize("released", [("train", "val"), ("train", "test"), ("val",)])
def test_missing_splits_are_drawn_by_video(released):
    given = [replace(own, video_id=own.id.rstrip("01")) for own in videos(released, count=60)]
    episodes = build(given).episodes
    train, val, test = ({own.footage for own in episodes[split]} for split in SPLITS)
    assert not (train & val or train & test or val & test)
    if len(released) == 2:
        assert test == {own.video_id for own in given if own.split == released[1]}


def test_footage_in_two_splits_is_not_trained_on():
    given = [replace(own, video_id="test1") if own.id == "train1" else own for own in videos()]
    built = build(given)
    assert "test1" not in {episode.footage for episode in built.episodes["train"]}
    assert built.summary.videos_in_two_splits == 1


def test_the_counts_of_a_worked_case():
    plans = {"train": ["abc", "abcb", "xyz"], "val": ["xyz", "xyzw"], "test": ["abcd", "xyzx"]}
    given = [
        video(f"{split}{at}", [f"do {letter}x" for letter in plan], plan[0], split)
        for split, own in plans.items()
        for at, plan in enumerate(own)
    ]
    strict, lax = (
        build(given, candidates=1, keep_quarantined=own).summary for own in (False, True)
    )
    assert (strict.eval_windows, strict.majority) == (4, 25)
    assert (strict.gate.queries, strict.gate.quarantined, strict.diagnostic) == (11, 3, False)
    assert (strict.splits["test"].episodes, lax.splits["test"].episodes, lax.diagnostic) == (
        2,
        4,
        True,
    )


def test_roles_that_a_source_lacks_are_reported_and_not_inferred():
    untyped = videos(tasks=None)
    summary = build(untyped).summary
    assert summary.unavailable_roles == ["WV", "WA"]
    assert {role for role, count in summary.negatives.items() if count} == {"untyped"}
    with pytest.raises(InputError, match="names no tasks"):
        build(untyped, regime="same-task")


def test_episodes_short_of_candidates_are_dropped_or_topped_up(caplog):
    given = [own for own in videos(count=10, tasks=2) if own.id not in ("train0", "train2")]
    counts = build(given, regime="same-task").summary.splits["train"]
    assert (counts.windows, counts.dropped, counts.episodes) == (43, 3, 40)
    assert build(given, top_up=True, regime="same-task").summary.splits["train"].dropped == 0
    usable = {own.id for own in given} - {"val1", "val3", "val0", "val2"}
    assert build(given, usable, regime="same-task").summary.splits["val"].candidates == 3
    assert "validation has videos for only 3 candidates" in caplog.text


def test_given_evidence_is_the_true_window_alone():
    for episode in build(evidence_given=True).episodes["test"]:
        assert episode.candidates == (((episode.footage, *episode.window), Role.RIGHT),)


def test_what_cannot_be_built_is_refused():
    with pytest.raises(InputError, match="horizon is 11, but no video has more than 10 steps"):
        build(horizon=11)
    with pytest.raises(InputError, match=r"too few videos for 40 .* 30 videos, enough for 25"):
        build(candidates=40)
    with pytest.raises(InputError, match="the train split has no video with features"):
        build(usable={"val0", "test0"})


def test_stored_episodes_come_back_whole_and_the_test_split_can_stay_away(tmp_path):
    built = build(regime="mixed")
    write_episodes(built, tmp_path)
    assert read_episodes(tmp_path, SPLITS) == built
    (tmp_path / "test.jsonl").unlink()
    assert read_episodes(tmp_path, ["val"]).episodes == {"val": built.episodes["val"]}


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("manifest.json", '"seed": 0', '"seed": 1', "damaged or was edited"),
        ("manifest.json", '"diagnostic": false', '"diagnostic": true', "damaged or was edited"),
        ("manifest.json", "}", "", "not valid JSON"),
        ("manifest.json", "episodes/1", "episodes/2", "newer than this stepline"),
        ("val.jsonl", "chop", "shop", "does not have the hash"),
    ],
)
def test_damage_is_found_on_load(name, old, new, message, tmp_path):
    write_episodes(build(), tmp_path)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_episodes(tmp_path, SPLITS)


def test_episodes_of_version_1_open_whole():
    folder = FORMATS / "episodes-1"
    stored = read_episodes(folder, SPLITS)
    [line, *_] = map(json.loads, (folder / "test.jsonl").read_text().splitlines())
    episode = stored.episodes["test"][0]
    assert (episode.plan, episode.window) == (("chop", "fry", "mix"), (0, 30))
    assert line["candidates"][episode.right]["clip"]["video"] == episode.footage == "test0"
    assert stored.summary.splits["train"].episodes == len(stored.episodes["train"]) == 2
