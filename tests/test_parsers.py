import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.parsers import PARSERS, parse

PIECES = st.binary(max_size=3) | st.sampled_from(
    [
        b"9" * 5000,
        b"1e999",
        b"-1",
        b"null",
        b"[]",
        b"\\ud800",
        b"\\u0000",
        b"\n\n",
        b'"',
        "²".encode(),
    ]
)


@pytest.mark.parametrize("name", PARSERS)
def test_the_valid_file_is_accepted(tmp_path, name):
    assert parse(name, PARSERS[name][1], tmp_path)


@pytest.mark.parametrize("name", PARSERS)
@given(place=st.floats(0, 1), dropped=st.integers(0, 4), piece=PIECES)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, place, dropped, piece):
    valid = PARSERS[name][1]
    at = round(place * len(valid))
    damaged = valid[:at] + piece + valid[at + dropped :]
    assert parse(name, damaged, tmp_path_factory.mktemp("parsed")) or damaged != valid
