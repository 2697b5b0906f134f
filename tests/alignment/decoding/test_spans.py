import numpy as np
import pytest

from stepline.alignment.decoding.spans import absent_steps


@pytest.mark.parametrize(
    ("presences", "absent"),
    [
        pytest.param([0.99, 0.45, 0.98, 0.97], [1], id="one stands out"),
        pytest.param([0.9, *[0.45] * 18], [], id="all are in doubt together"),
        pytest.param([0.98, 0.97, *[0.03] * 8], range(2, 10), id="only the start is shown"),
        pytest.param([0.02] * 5, range(5), id="none is shown"),
        pytest.param([0.3], [0], id="the only step"),
    ],
)
def test_a_step_is_absent_if_it_is_much_less_likely_than_the_others(presences, absent):
    assert np.flatnonzero(absent_steps(np.array(presences))).tolist() == list(absent)
