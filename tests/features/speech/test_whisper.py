"""What is made of the decoder's tokens. Here a script stands in for it, with a token a letter."""

import numpy as np
import pytest

from stepline.features.speech.whisper import Whisper
from stepline.features.speech.whisper_tokens import Decoding
from stepline.media.sound import SAMPLES_PER_SECOND

HINDI = (
    "सबसे पहले आलू को अच्छी तरह धोकर छील लीजिए और छोटे टुकड़ों में काट लीजिए फिर कड़ाही में तेल गरम "
    "करके उसमें जीरा डालिए और जब जीरा चटकने लगे तब उसमें कटा हुआ प्याज़ डालकर सुनहरा होने तक भूनिए "
    "उसके बाद उसमें टमाटर हल्दी और नमक डालकर थोड़ी देर पकाइए और फिर उसमें आलू डालकर ढक दीजिए"
)
CUT_OFF, UKRAINIAN = object(), 50280
SOUND = np.zeros(29 * SAMPLES_PER_SECOND)


class Scripted:
    """Each pass is a list of seconds and texts."""

    first_timestamp = 10**6

    def __init__(self, *passes):
        self.passes, self.heard = list(passes), []

    def decode(self, pieces, is_stuck, report):
        self.heard.append(
            [(len(samples) / SAMPLES_PER_SECOND, language) for samples, language in pieces]
        )
        return [self._decoding(self.passes.pop(0)) for _ in pieces]

    def _decoding(self, script):
        tokens = []
        for item in script:
            if isinstance(item, str):
                tokens += map(ord, item)
            elif item is not CUT_OFF:
                tokens.append(self.first_timestamp + round(50 * item))
        return Decoding(UKRAINIAN, tokens, CUT_OFF in script)

    def text(self, tokens):
        return "".join(chr(token) for token in tokens if token < self.first_timestamp)


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        pytest.param(
            [[0, "peel", 20, 20], [0, "slice", 6, 6], [0, "serve", 3]],
            [(0, 20, "peel"), (20, 26, "slice"), (26, 29, "serve")],
            id="it says that more follows",
        ),
        pytest.param(
            [[0, "peel", 20], [0, "slice", 9]],
            [(0, 20, "peel"), (20, 29, "slice")],
            id="it stops early",
        ),
        pytest.param(
            [[0, "peel", 12, 12, "sli", CUT_OFF], [0, "slice", 17]],
            [(0, 12, "peel"), (12, 29, "slice")],
            id="its tokens run out",
        ),
        pytest.param(
            [[0, "peel and sli", CUT_OFF], [0, "peel", 14], [0, "and slice", 14]],
            [(0, 14, "peel"), (14.5, 28.5, "and slice")],
            id="its tokens run out before any timestamp",
        ),
        pytest.param([[0, "peel", 28]], [(0, 28, "peel")], id="only a breath is left"),
        pytest.param([[0, "peel"]], [(0, 29, "peel")], id="no closing timestamp"),
        pytest.param([[0, HINDI, 29]], [(0, 29, HINDI)], id="three bytes a letter are no loop"),
        pytest.param([[0, "la " * 30, CUT_OFF]], [], id="a loop of words"),
        pytest.param(
            [
                [0, "peel", 2, *(item for at in range(3, 11) for item in ("la", at)), CUT_OFF],
                [0, "slice", 27],
            ],
            [(0, 2, "peel"), (2, 29, "slice")],
            id="a loop of passages",
        ),
        pytest.param(
            [[0, "peel", 9, 9], [0, "la " * 30, CUT_OFF], [0, "slice", 10], [0, "serve", 10]],
            [(0, 9, "peel"), (9, 19, "slice"), (19, 29, "serve")],
            id="a loop in the middle of speech",
        ),
        pytest.param([[0, "...", 2]], [], id="no words"),
    ],
)
def test_all_of_the_sound_is_heard(passes, expected):
    network = Scripted(*passes)
    assert Whisper(network)([SOUND]) == [expected]
    assert not network.passes


def test_sounds_are_heard_together_and_each_resumes_from_its_last_timestamp_in_its_language():
    network = Scripted([0, "boil", 29], [0, "peel", 20, 20], [0, "slice", 9])
    heard = Whisper(network)([SOUND, SOUND])
    assert heard == [[(0, 29, "boil")], [(0, 20, "peel"), (20, 29, "slice")]]
    assert network.heard == [[(29, None), (29, None)], [(9, UKRAINIAN)]]
