import numpy as np

from stepline.alignment.decoding.overlaps import extended, parted
from stepline.alignment.decoding.spans import Placement

# The first step has bins 0 to 5, and the second 6 to 11.
MASS = np.array([[0.9] * 6 + [0.1] * 6, [0.1] * 6 + [0.9] * 6])


def test_likely_neighbours_meet_where_the_likelier_step_changes():
    hedged = [[Placement(0, 9, 0.8)], [Placement(4, 12, 0.7)]]
    assert parted(hedged, MASS) == [[Placement(0, 6, 0.8)], [Placement(6, 12, 0.7)]]


def test_a_doubtful_span_may_overlap_its_neighbour():
    hedged = [[Placement(0, 9, 0.8)], [Placement(4, 12, 0.3)]]
    assert parted(hedged, MASS) == hedged


def test_a_step_in_the_middle_of_another_stays_there():
    nested = [[Placement(0, 12, 0.8)], [Placement(6, 8, 0.9)]]
    assert parted(nested, MASS) == nested


def test_a_step_that_goes_on_through_another_has_one_span():
    under_way = np.array([[0.9] * 12, [0.1] * 4 + [0.9] * 4 + [0.1] * 4])
    interrupted = [[Placement(0, 4, 0.4), Placement(8, 12, 0.4)], [Placement(4, 8, 0.9)]]
    assert extended(interrupted, under_way) == [[Placement(0, 12, 0.9)], [Placement(4, 8, 0.9)]]
