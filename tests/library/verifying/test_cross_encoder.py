"""The cross-encoder with the real model."""

import numpy as np
import pytest

from stepline._support.cache import Cache
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.library.verifying import cross_encoder
from stepline.library.verifying.claims import Claim
from stepline.library.verifying.cross_encoder import Adapter, CrossEncoder
from stepline.library.verifying.verifier import DEFAULT_CROSS_ENCODER

pytestmark = pytest.mark.pretrained


def test_dropping_far_distances_changes_no_judgement(monkeypatch):
    folder = PretrainedEncoder(DEFAULT_CROSS_ENCODER, "cpu", Cache.open(), "text").folder
    claims = [Claim("The roof is on", "Put the roof on top. " * count) for count in (1, 30)]
    shortened = CrossEncoder(folder, "cpu", Adapter.shipped()).judge(claims)
    monkeypatch.setattr(cross_encoder, "_shorten", lambda encoder: None)
    whole = CrossEncoder(folder, "cpu", Adapter.shipped()).judge(claims)
    np.testing.assert_allclose(shortened, whole, atol=1e-3)
