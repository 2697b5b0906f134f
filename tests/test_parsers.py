import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepline import InputError
from tests.support.parsers import PARSERS, parse

LONG_NUMBER = b"9" * 5000
PIECES = st.binary(max_size=3) | st.sampled_from(
    [
        LONG_NUMBER,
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
def test_the_valid_file_gives_its_content(tmp_path, name):
    assert parse(name, PARSERS[name].valid, tmp_path) == PARSERS[name].content


@pytest.mark.parametrize("name", PARSERS)
@given(place=st.floats(0, 1), dropped=st.integers(0, 4), piece=PIECES)
def test_a_damaged_file_is_read_soundly_or_refused_by_name(
    tmp_path_factory, name, place, dropped, piece
):
    valid = PARSERS[name].valid
    at = round(place * len(valid))
    damaged = valid[:at] + piece + valid[at + dropped :]
    folder = tmp_path_factory.getbasetemp() / f"parsed-{name}"
    folder.mkdir(exist_ok=True)
    result = parse(name, damaged, folder)
    if isinstance(result, InputError):
        assert result.cause.strip()
        if name == "typed":
            assert result.source.startswith(("--pin ", "the pin of step "))
        else:
            # The error is about the file, or about a picture or a video that the file names.
            assert result.source.startswith(str(folder)) or str(folder / name) in result.cause
            assert len(str(result).splitlines()) == 1


def test_a_configuration_with_a_very_long_number_is_refused(tmp_path):
    assert isinstance(parse("config.toml", b"seed = " + LONG_NUMBER, tmp_path), InputError)
