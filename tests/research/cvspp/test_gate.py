import csv
from collections import Counter

import pytest

from stepline import InputError
from stepline.research.cvspp.episodes import Query, windows_of
from stepline.research.cvspp.gate import Case, Leak, audit, find_leaks
from stepline.research.cvspp.quarantine import quarantine_csv, read_decisions
from tests.support.planted_plans import video

LABELS = [
    "remove the tire",
    "Grind-Grind beans",
    "take out knives",
    "fry egg",
    "scoop-Use a spoon to get jam",
    "切洋葱",
]


def kinds(text):
    return [
        leak.kind for leak in find_leaks(Query("All is ready.", text), LABELS, ["aB-9_x", "1_7"])
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Now remove the tire.", "label"),
        ("REMOVE TIRE!", "label"),
        ("He is removing a tire", "label"),
        ("removed, the tires", "label"),
        ("remove_the_tire", "label"),
        ("RemoveTheTire", "label"),
        ("ｒｅｍｏｖｅ tíre", "label"),
        ("re\u00admove\u200b the\u00a0tire", "label"),
        ("There are ground beans.", "label"),
        ("She took out her knife.", "label"),
        ("A fried egg lies there.", "label"),
        ("他在切洋葱了", "label"),
        ("As in ab-9_X.", "id"),
        ("See 1_7.mp4", "id"),
        ("It is in candidate #2.", "id"),
        ("After step 4.", "id"),
        ("At 1:23 it ends.", "time"),
        ("From 12.5s on.", "time"),
        ("About 90 seconds in.", "time"),
        ("After twenty minutes.", "time"),
        ("After half an hour.", "time"),
        ("As in step three.", "id"),
        ("The 3rd step is done.", "id"),
        ("Use a spoon to get jam.", "label"),
        ("t=40", "time"),
        ("In frame 300.", "time"),
    ],
)
def test_planted_leaks_are_caught(text, kind):
    assert kinds(text) == [kind]


@pytest.mark.parametrize(
    "text",
    ["The tire is off.", "The entire pan holds 2 eggs.", "Beans lie on the ground.", "21_70"],
)
def test_states_pass(text):
    assert kinds(text) == []


def test_a_clearance_holds_for_those_very_words_only():
    windows = windows_of(video("v", ["stir", "pour", "stir", "serve", "wash"]), 3)
    held = audit(windows, set())
    assert [window.first for window in held.quarantined] == [1]
    assert held.quarantined[0].query == ("stir", "wash")
    keys = {case.key for case in held.cases}
    assert audit(windows, keys).quarantined == []
    reworded = [window._replace(query=window.query._replace(goal="dry")) for window in windows]
    assert len(audit(reworded, keys).quarantined) == 1


CASE = Case(Query('=1+1, "café"', "two\nlines"), (Leak("label", "stir"),))


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")]
)
def test_the_quarantine_as_a_spreadsheet_saves_it(encoding, delimiter, tmp_path):
    header, row = csv.reader(quarantine_csv(Counter([CASE]), {}).lstrip("\ufeff").splitlines())
    assert row[3:5] == ["'" + CASE.query.start, "two lines"]
    with (tmp_path / "saved.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, [row[0], " Clear", *row[2:]], []])
    assert read_decisions(tmp_path / "saved.csv") == {CASE.key: "clear"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("key,decision\nq1,yes", 'the decision on q1 is "yes"'),
        ("q1,clear", 'columns "key" and "decision"'),
        ("key,decision\nq1,clear\nq1,reject", "both cleared and rejected"),
    ],
)
def test_an_unclear_decision_clears_nothing(text, message, tmp_path):
    (tmp_path / "quarantine.csv").write_text(text)
    with pytest.raises(InputError, match=f"quarantine.csv: .*{message}"):
        read_decisions(tmp_path / "quarantine.csv")
