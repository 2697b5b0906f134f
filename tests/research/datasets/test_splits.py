import pytest

from stepline import InputError
from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.sources import DataSettings


def opened(folder, val, test):
    return DataSet(DataSettings(source="niv", val_tasks=val, test_tasks=test), folder)


def test_a_task_is_in_one_split_only(planted_plans_data):
    videos = opened(planted_plans_data, ["red"], ["blue", "lime"]).videos
    assert len(videos) == len(opened(planted_plans_data, [], []).videos)
    assert {(video.task, video.split) for video in videos} == {
        ("yellow", "train"),
        ("red", "val"),
        ("blue", "test"),
        ("lime", "test"),
    }


@pytest.mark.parametrize(
    ("val", "test", "message"),
    [
        (["red"], ["Blue"], 'test_tasks: .* no task "Blue"; its tasks are blue, lime, red, yellow'),
        (["red"], ["red"], 'test_tasks: "red" is a validation task too'),
        ([], ["red"], "val_tasks: .* both validation and testing"),
    ],
)
def test_a_wrong_split_by_task_is_refused(val, test, message, planted_plans_data):
    with pytest.raises(InputError, match=message):
        opened(planted_plans_data, val, test)
