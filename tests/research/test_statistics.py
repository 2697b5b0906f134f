import pytest

from stepline.research.statistics import pool, tally_video


def figures(*videos):
    estimates = pool([tally_video(*video) for video in videos], list(map(str, range(len(videos)))))
    return {name: estimate.value for name, estimate in estimates.items()}


def test_a_worked_case():
    ranked = [[(0, 10), (50, 60)], [(5, 25)], [], [(0, 99)], []]
    truth = [[(0, 10), (50, 62)], [(15, 25)], [(30, 40)], [], []]
    found = figures((ranked, truth))
    # The best spans have the IoUs 1, 0, 0.5 and 0. A runner-up hits the second at 0.83.
    assert [found[f"r1@{threshold}"] for threshold in (0.3, 0.5, 0.7)] == [50, 50, 25]
    assert [found[f"r3@{threshold}"] for threshold in (0.3, 0.5, 0.7)] == [75, 75, 50]
    assert found["miou"] == 37.5
    assert found["overlap_seconds"] == 5 / 2
    assert (found["absent_recall"], found["absent_precision"]) == (50, 50)


@pytest.mark.parametrize(("starts", "tau"), [((0, 1, 2), 1), ((2, 1, 0), -1), ((1, 0, 2), 1 / 3)])
def test_kendalls_tau(starts, tau):
    ranked, truth = (
        [[(start, start + 1)] for start in step_starts] for step_starts in (starts, range(3))
    )
    assert figures((ranked, truth))["kendall_tau"] == pytest.approx(tau)


def test_figures_that_are_not_defined_are_left_out():
    assert not {"kendall_tau", "absent_recall"} & set(figures(([[(0, 1)]], [[(0, 1)]])))


HIT, MISS = [(0, 1)], [(2, 3)]


def test_spans_are_pooled_and_videos_are_not_averaged():
    assert figures(([HIT] * 3, [HIT] * 3), ([MISS], [HIT]))["r1@0.5"] == 75


def test_intervals_resample_videos_and_not_spans():
    tallies = [tally_video([prediction] * 50, [HIT] * 50) for prediction in (HIT, MISS)]
    assert pool(tallies, ["a", "b"])["r1@0.5"] == (50, (0, 100))
    assert pool(tallies, ["a", "a"])["r1@0.5"] == (50, None)


def test_an_interval_is_as_wide_as_the_binomial_says():
    tallies = [tally_video([prediction], [HIT]) for prediction in [HIT, MISS] * 50]
    estimate = pool(tallies, list(map(str, range(100))))["r1@0.5"]
    assert (estimate.value, *estimate.interval) == pytest.approx((50, 40.2, 59.8), abs=1)
