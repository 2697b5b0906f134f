import json

import pympi
import pytest

import stepline
from stepline import InputError, Step, read_timeline
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.user_folder import read_own
from tests.support import FORMATS
from tests.support.making import HOSTILE, colour_video, intervals
from tests.support.planted import true_timeline

NAMES = {"vtt": "a.vtt", "csv": "a.csv", "elan": "a.eaf", "label-studio": "a.json"}
SPANS = [[(0.5, 2), (6, 7.5)], [], [(2, 6)], []]
STEPS = [
    Step(number=at, text=text) for at, text in enumerate(["Sand", "Glue it", "Sand", "Rest"], 1)
]


@pytest.fixture
def timeline(tmp_path):
    video = colour_video(tmp_path / "film.mp4", [("red", 8)])
    return true_timeline(SPANS, 8, video, [f"'={HOSTILE}", "2. of 3", "a --> b", "last"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("to", NAMES)
def test_an_export_reads_back_whole(timeline, tmp_path, to, encoding):
    path = stepline.export_timeline(timeline, to, tmp_path / "out" / NAMES[to]).paths[0]
    path.write_text(path.read_text(encoding="utf-8-sig"), encoding=encoding, newline="\r\n")
    assert read_timeline(path) == timeline
    assert (
        stepline.score(timeline, path)
        == stepline.score(path, timeline)
        == stepline.score(timeline, timeline)
    )


@pytest.mark.parametrize("to", NAMES)
def test_a_correction_made_elsewhere_is_trained_on(timeline, tmp_path, to):
    true_timeline([[(0, 8)]], 8, timeline.video.path).save(tmp_path / "timeline.json")
    stepline.export_timeline(timeline, to, tmp_path / NAMES[to])
    (tmp_path / "film.en.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n")
    [video] = read_own(DataFolder(tmp_path))
    assert (video.spans, video.path) == (SPANS, timeline.video.path)


@pytest.mark.parametrize(
    "name", ["legend-1.vtt", "legend-1.eaf", "legend-1-label-studio.json", "table-1.csv"]
)
def test_version_1_opens_whole(name):
    read = read_timeline(FORMATS / name)
    assert (read.video.duration, intervals(read)) == (312.4, [[(12, 41.5)], []])
    assert [step.text for step in read.steps] == ["Fit the dowels", "Rest"]


@pytest.mark.parametrize(
    "text",
    [
        "step,start,end\n1,0.5,2\n3,2,6\n1,6,7.5\n",
        "Times on Monday\n\nStep;Start;End;Remark\nStep 1;0,5;0:02;\n;;;\n3.;2s;6;ok\n1;6;0:07,5\n",
        "step,Start (s),end_time\n1.0,0.5,2\n3 - Sand,2,6\n1.0,6,7.5\n",
        "label\tbegin\tend\nSand\t0.5\t2\n SAND \t2\t6\n1. Sand\t6\t7.5\n",
    ],
)
def test_a_table_made_by_hand(tmp_path, text):
    (tmp_path / "a.CSV").write_text(text)
    assert intervals(read_timeline(tmp_path / "a.CSV", steps=STEPS)) == SPANS


def test_a_file_from_elan_itself_finds_its_video(timeline, tmp_path):
    made = pympi.Elan.Eaf()
    made.add_linked_file("file:///D:/old/film.mp4", mimetype="video/mp4")
    made.add_annotation("default", 2000, 6000, "glue it")
    made.to_file(str(tmp_path / "a.eaf"))
    read = read_timeline(tmp_path / "a.eaf", steps=STEPS)
    assert (read.video, intervals(read)) == (timeline.video, [[], [(2, 6)], [], []])


def test_label_studios_annotation_beats_the_prediction(timeline, tmp_path):
    path = stepline.export_timeline(timeline, "label-studio", tmp_path / "a.json").paths[0]
    [task] = json.loads(path.read_bytes())
    region = {"value": {"ranges": [{"start": 11, "end": 11}], "timelinelabels": ["4. last"]}}
    task["annotations"] = [{"result": [region]}, {"result": [], "was_cancelled": True}]
    path.write_text(json.dumps([task]))
    assert intervals(read_timeline(path)) == [[], [], [], [(1, 1.1)]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "who,when\nme,1\n", "expected a header"),
        ("a.csv", "step,start,end\n1,soon,2\n", "line 2: expected two times"),
        ("a.csv", "step,start,end\n1,0,5,2,5\n", "line 2 has more cells"),
        ("a.csv", "step,start,end\n1,3,2\n", "step 1 must end after it starts"),
        ("a.csv", "step,start,end\n9,1,2\n", "step 9 is none of the 4 steps"),
        ("a.csv", "step,start,end,format\n1,1,2,stepline.table/2\n", "newer than this stepline"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n", '"Hello" is none of the 4 steps'),
        ("a.vtt", "WEBVTT\n\nNOTE stepline {\n", "note from stepline is damaged"),
        ("a.eaf", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "has no DOCTYPE"),
        ("a.csv", "step,start,end,video_seconds\n1,0,03:00:00,200\n", "read 3:00 as three hours"),
        (
            "a.csv",
            "step,text,start,end,format\n" + "1,a,1,2,stepline.table/1\n1,b,2,3,x\n",
            "different texts",
        ),
        ("a.json", "[{}, {}]", "expected one Label Studio task, got 2"),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_timeline(tmp_path / name, steps=STEPS)


def test_a_fence_around_a_table_is_no_step(tmp_path):
    (path := tmp_path / "a.csv").write_text("```csv\nstep,start,end\n1,0,2\n```\n")
    [step] = stepline.read_timeline(path).steps
    assert (step.spans[0].start, step.spans[0].end) == (0, 2)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("step,start,end\n1,1.020,1.250\n", (1.02, 1.25)),
        ("step;start;end\n1;1,020;1,250\n", (1.02, 1.25)),
        ('step,start,end\n1,"0,500","1,250"\n', (0.5, 1.25)),
        ("step;start;end\n1;0.5;1.250\n", (0.5, 1.25)),
        ('step,start,end\n1,950.5,"1,250"\n', (950.5, 1250)),
        ('step,start,end\n1,"1,020.5","1,250.0"\n', (1020.5, 1250)),
        ("step;start;end\n1;1.020;1.250,5\n", (1020, 1250.5)),
        ("step;start;end\n1;1 020;1'250,5\n", (1020, 1250.5)),
        ("step,start,end\n1,5E-01,1.25E+03\n", (0.5, 1250)),
    ],
)
def test_the_other_times_tell_a_decimal_mark_from_a_thousands_mark(tmp_path, text, seconds):
    (tmp_path / "a.csv").write_text(text)
    assert intervals(read_timeline(tmp_path / "a.csv")) == [[seconds]]


@pytest.mark.parametrize(
    "text",
    [
        'step,start,end\n1,"1,020","1,250"\n',
        "step\tstart\tend\n1\t1,020\t1,250\n",
        "step;start;end\n1;1.020;1.250\n",
    ],
)
def test_a_time_that_nothing_explains_is_ambiguous(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=r'a\.csv, line 2: the time "1[.,]020" is ambiguous'):
        read_timeline(tmp_path / "a.csv")


def test_a_label_finds_its_step_however_its_accents_are_stored(tmp_path):
    (tmp_path / "a.csv").write_text("text,start,end\nSaute\u0301,1,2\n", encoding="utf-8")
    steps = [Step(number=1, text="Chop"), Step(number=2, text="Saut\u00e9")]
    assert intervals(read_timeline(tmp_path / "a.csv", steps=steps)) == [[], [(1, 2)]]
