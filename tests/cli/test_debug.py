import pytest

import stepline


@pytest.mark.parametrize(
    "arguments",
    ["--debug library list lost", "library --debug list lost", "library list lost --debug"],
)
def test_debug_adds_the_traceback_and_changes_nothing_else(run, arguments):
    status, printed, error = run("library", "list", "lost")
    assert (status, error.count("\n")) == (2, 1)
    *debugged, details = run(*arguments.split())
    assert debugged == [status, printed]
    assert details.startswith("Traceback")
    assert details.endswith(error)


def test_a_fault_of_stepline_is_one_line_that_points_to_debug(run, monkeypatch):
    monkeypatch.setattr(stepline.Library, "videos", lambda library: 1 / 0)
    status, _, error = run("library", "list", "shop")
    assert (status, error.count("\n")) == (1, 1)
    assert "ZeroDivisionError: division by zero); --debug" in error
    assert "in <lambda>" in run("library", "list", "shop", "--debug")[2]
