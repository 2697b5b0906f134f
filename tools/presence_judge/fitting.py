"""The judge's two regressions, which are solved outright."""

import torch

from stepline.alignment.model.presence import PresenceJudge
from tools.default_model.calibration import regress
from tools.presence_judge.samples import NO_WASH, Steps


def fit_judge(steps: Steps, without_wash: int | None = None) -> PresenceJudge:
    """It may be kept from the wash with this index, so that it can be scored on that."""
    is_kept = steps.washes != (NO_WASH - 1 if without_wash is None else without_wash)
    features, has_example, is_shown, _ = (part[is_kept] for part in steps)
    judge, weights = PresenceJudge(), torch.ones(len(features))
    regress(judge, lambda: judge.log_odds(features, has_example), is_shown.tolist(), weights)
    return judge
