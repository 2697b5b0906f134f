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
        video(
            f"{split}{number}",
            LABELS[: 10 if number % 2 else 3],
            tasks and f"task {number % tasks}",
            split,
        )
        for split in splits
        for number in range(count)
    ]


def build(given=None, usable=(), top_up=False, **settings):
    annotations = Annotations("own", Path("data"), given or videos(), usable)
    return build_episodes(annotations, EpisodeSettings(**settings), [], top_up)


def test_windows_keep_repeats_and_are_asked_for_by_their_neighbours_or_their_states():
    plain = video("v", ["chop", "fry", "fry", "mix", "pour"])
    assert [(window.plan, window.query) for window in windows_of(plain, 3)] == [
        (("chop", "fry", "fry"), ("Nothing has happened yet.", "mix")),
        (("fry", "fry", "mix"), ("chop", "pour")),
        (("fry", "mix", "pour"), ("fry", "Nothing more happens.")),
    ]
    actions = [
        action._replace(states=States((f"b{index}", "too"), (f"a{index}",)))
        for index, action in enumerate(plain.actions)
    ]
    assert windows_of(replace(plain, actions=actions), 3)[1].query == ("b1 too", "a3")
    assert windows_of(plain, 6) == []


@pytest.mark.parametrize("regime", ["distinct-task", "same-task", "mixed"])
def test_negatives_have_their_roles_and_come_from_their_splits(regime):
    by_id, built = {video.id: video for video in videos()}, build(regime=regime)
    for split, allowed in [("train", {"train"}), ("val", {"val"}), ("test", {"val", "test"})]:
        drawn = {
            by_id[candidate.clip.video].split
            for episode in built.episodes[split]
            for candidate in episode.candidates
        }
        assert drawn == allowed
    for episode in built.episodes["test"]:
        assert len({candidate.clip for candidate in episode.candidates}) == 4
        assert (
            len(
                {
                    candidate.clip.start == 0
                    and candidate.clip.end == by_id[candidate.clip.video].duration_seconds
                    for candidate in episode.candidates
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
            assert len({by_id[candidate.clip.video].task for candidate in episode.candidates}) == 4
    used = {role.value for role, count in built.summary.negatives.items() if count}
    assert (
        used == {"distinct-task": {"WA"}, "same-task": {"WV"}, "mixed": {"WV", "WO", "WA"}}[regime]
    )


def test_a_large_sources_test_negatives_are_test_videos():
    built = build_episodes(Annotations("coin", Path("data"), videos(), ()), EpisodeSettings(), [])
    drawn = {
        candidate.clip.video
        for episode in built.episodes["test"]
        for candidate in episode.candidates
    }
    assert all(name.startswith("test") for name in drawn)


def test_neither_position_nor_length_tells_the_right_candidate():
    episodes = build(videos(count=200)).episodes["test"]
    positions = Counter(episode.right for episode in episodes)
    assert [positions[position] / len(episodes) for position in range(4)] == pytest.approx(
        [0.25] * 4, abs=0.05
    )
    right, wrong = (
        mean(
            candidate.clip.end
            for episode in episodes
            for candidate in episode.candidates
            if candidate.role is role
        )
        for role in (Role.RIGHT, Role.OTHER_TASK)
    )
    assert wrong == pytest.approx(right, rel=0.03)


def test_the_seed_decides_the_candidates_and_the_order_of_the_files_does_not():
    assert sorted(build(videos()[::-1]).episodes["test"]) == sorted(build().episodes["test"])
    assert build(seed=1).episodes["test"] != build().episodes["test"]


@pytest.mark.parametrize("released", [("train", "val"), ("train", "test"), ("val",)])
def test_missing_splits_are_drawn_by_video(released):
    given = [replace(video, video_id=video.id.rstrip("01")) for video in videos(released, count=60)]
    episodes = build(given).episodes
    train, val, test = ({episode.footage for episode in episodes[split]} for split in SPLITS)
    assert not (train & val or train & test or val & test)
    if len(released) == 2:
        assert test == {video.video_id for video in given if video.split == released[1]}


def test_footage_in_two_splits_is_not_trained_on():
    given = [
        replace(video, video_id="test1") if video.id == "train1" else video for video in videos()
    ]
    built = build(given)
    assert "test1" not in {episode.footage for episode in built.episodes["train"]}
    assert built.summary.videos_in_two_splits == 1


def test_the_counts_of_a_worked_case():
    plans = {"train": ["abc", "abcb", "xyz"], "val": ["xyz", "xyzw"], "test": ["abcd", "xyzx"]}
    given = [
        video(f"{split}{number}", [f"do {letter}x" for letter in plan], plan[0], split)
        for split, split_plans in plans.items()
        for number, plan in enumerate(split_plans)
    ]
    strict, lax = (
        build(given, candidates=1, keep_quarantined=keep).summary for keep in (False, True)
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
    given = [video for video in videos(count=10, tasks=2) if video.id not in ("train0", "train2")]
    counts = build(given, regime="same-task").summary.splits["train"]
    assert (counts.windows, counts.dropped, counts.episodes) == (43, 3, 40)
    assert build(given, top_up=True, regime="same-task").summary.splits["train"].dropped == 0
    usable = {video.id for video in given} - {"val1", "val3", "val0", "val2"}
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


def test_only_queries_that_are_not_trained_on_are_reworded():
    wordings = {"states": States(("was",), ("is",)), "reworded_states": States(("old",), ("new",))}
    described = [
        replace(one, actions=[action._replace(**wordings) for action in one.actions])
        for one in videos()
    ]
    plain, reworded = (build(described, reworded=choice).episodes for choice in (False, True))
    assert reworded["train"] == plain["train"]
    for split in ("val", "test"):
        assert reworded[split] == [one._replace(query=("old", "new")) for one in plain[split]]
    with pytest.raises(InputError, match="a second wording of every state, which val0 lacks"):
        build(reworded=True)
