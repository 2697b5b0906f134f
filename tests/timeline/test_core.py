import copy
import json
import pickle

import numpy as np
import pytest
from rich.pretty import pretty_repr

from stepline import InputError, Manual, Span, Step, Timeline, Video, read_timeline

MANUAL = Manual(
    steps=[Step(number=1, text="Sand"), Step(number=2, image="a/2.png"), Step(number=3, text="Dry")]
)


@pytest.fixture(params=["timeline", "manual"])
def model(request, timeline):
    return timeline if request.param == "timeline" else MANUAL


def test_it_is_a_sequence_of_steps(model):
    assert (len(model), list(model), model[1:]) == (3, model.steps, model.steps[1:])
    assert [model[index].number for index in (0, -1, np.int64(1))] == [1, 3, 2]
    assert [step.number for step in reversed(model)] == [3, 2, 1]
    assert model.steps[1] in model
    with pytest.raises(IndexError):
        model[3]
    with pytest.raises(KeyError):
        model["save"]


def test_it_is_still_a_pydantic_model(model):
    kind = type(model)
    assert dict(model) == {name: getattr(model, name) for name in kind.model_fields}
    copies = [
        kind(**model),
        kind.model_validate(model.model_dump()),
        kind.model_validate_json(model.model_dump_json()),
        model.model_copy(deep=True),
        copy.copy(model),
        copy.deepcopy(model),
        pickle.loads(pickle.dumps(model)),
    ]
    assert copies == [model] * len(copies)
    emptied = model.model_copy(update={"steps": []})
    assert emptied and emptied != model
    assert "text='Sand'" in pretty_repr(model)


def test_a_steps_times_are_those_of_its_most_confident_span(timeline):
    assert [(step.start, step.end) for step in timeline] == [(10, 25.5), (30, 50), (None, None)]
    assert [span.duration for span in timeline[0].spans] == [15.5, 10]


def test_the_properties_are_not_stored(timeline, tmp_path):
    timeline.save(tmp_path / "timeline.json")
    step = json.loads((tmp_path / "timeline.json").read_text())["steps"][0]
    assert not {"start", "end"} & set(step)
    assert step["spans"][0] == {"start": 10, "end": 25.5, "confidence": 0.9}


def test_everything_prints_in_one_short_line(timeline):
    from_arrays = Timeline(video=Video(duration=60), steps=timeline[2:])
    for value, expected in [
        (timeline, "<Timeline 'shelf.mp4' of 100.0 s, 3 steps: 1 found, 1 uncertain, 1 absent>"),
        (from_arrays, "<Timeline of 60.0 s, 1 step: 1 absent>"),
        (timeline[0], "<AlignedStep 1 'Sand': found, 10.0 to 25.5 s and 1 more>"),
        (timeline[2], "<AlignedStep 3 'Paint': absent>"),
        (Span(start=1 / 3, end=2), "Span(start=0.333, end=2.0, confidence=1.0)"),
        (MANUAL, "<Manual of 3 steps: 2 with text, 1 with a picture>"),
        (MANUAL[1], "<Step 2 (2.png)>"),
        (Step(number=4, text="Turn\n" * 99), f"<Step 4 '{'Turn ' * 7}Turn…'>"),
    ]:
        assert repr(value) == str(value) == expected


def test_a_folder_stands_for_its_timeline(timeline, tmp_path):
    for read in (Timeline.load, read_timeline):
        with pytest.raises(InputError, match=r"this folder holds no timeline\.json"):
            read(tmp_path)
    timeline.save(tmp_path)
    assert Timeline.load(tmp_path / "timeline.json") == timeline
    assert Timeline.load(str(tmp_path)) == read_timeline(tmp_path) == timeline


def test_records_have_a_row_for_each_span_and_each_absent_step(timeline):
    records, video = timeline.to_records(), str(timeline.video.path)
    keys = ["step", "text", "status", "start", "end", "duration", "confidence", "cues", "video"]
    assert records == [
        dict(zip(keys, row, strict=True))
        for row in [
            (1, "Sand", "found", 10, 25.5, 15.5, 0.9, "text, speech", video),
            (1, "Sand", "found", 70, 80, 10, 0.6, "text, speech", video),
            (2, "Glue", "uncertain", 30, 50, 20, 0.25, "", video),
            (3, "Paint", "absent", None, None, None, None, "", video),
        ]
    ]
    assert {type(value) for row in records for value in row.values()} == {
        int,
        float,
        str,
        type(None),
    }


def test_pandas_takes_records_and_does_not_mistake_a_timeline_for_a_dictionary(timeline):
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame(timeline.to_records())
    assert table.groupby("step")["duration"].sum().to_dict() == {1: 25.5, 2: 20, 3: 0}
    assert not pandas.api.types.is_dict_like(timeline)
    assert pandas.DataFrame({"result": [timeline, timeline]})["result"][1] is timeline
