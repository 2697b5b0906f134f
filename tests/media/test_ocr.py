import pytest
from PIL import Image, ImageDraw

from stepline.media.ocr import ocr_engine


@pytest.mark.parametrize(("share", "threads"), [("1", 1), ("", 0)])
def test_the_engine_keeps_to_its_share_of_the_cores(monkeypatch, share, threads):
    """To ONNX Runtime, 0 means every core."""
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    engine = ocr_engine.__wrapped__(enlarges=False)
    title = Image.new("RGB", (320, 96), "white")
    ImageDraw.Draw(title).text((20, 20), "Sand it", "black", font_size=48)
    assert engine(title).txts == ("Sand it",)
    for stage in (engine.text_det, engine.text_rec):
        assert stage.session.session.get_session_options().intra_op_num_threads == threads
