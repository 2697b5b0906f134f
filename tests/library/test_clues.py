from pathlib import Path

import pytest
from PIL import Image

from stepline import InputError
from stepline.library.clues import sentence_or_picture


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my photos").mkdir()
    for name in ("photo.jpg", "my photos/the roof.png"):
        Image.new("RGB", (4, 4)).save(name)


@pytest.mark.parametrize("text", ["save the file as photo.jpg", "Export it to out/logo.PNG"])
def test_a_sentence_may_end_in_a_pictures_name(text):
    assert sentence_or_picture(text, "query") == text


@pytest.mark.parametrize("name", ["photo.jpg", "my photos/the roof.png"])
def test_a_file_that_is_there_is_a_picture(name):
    assert sentence_or_picture(name, "query") == Path(name)


@pytest.mark.parametrize("name", ["foto.jpg", "my photos/the wall.png", Path("my foto.jpg")])
def test_a_missing_picture_is_no_sentence(name):
    with pytest.raises(InputError, match="does not exist"):
        sentence_or_picture(name, "query")
