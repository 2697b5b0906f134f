import numpy as np
import pytest
import torch

from stepline.research.grounders.batches import stack_inputs, stack_truth
from stepline.research.registry import build_network, find_settings
from tests.support.planted import MODELS

CPU = torch.device("cpu")
RANDOM = np.random.default_rng(0)
VIDEOS = [RANDOM.normal(size=(rows, 6)) for rows in (23, 40, 1)]
MANUALS = [RANDOM.normal(size=(steps, 5)) for steps in (3, 1, 5)]
SPANS = [[[(0.1, 0.3), (0.7, 0.9)], [], [(0.3, 0.6)]], [[(0, 1)]], [[(0.2, 0.5)], [], [], [], []]]

SWITCHES = [
    {"mask": "A"},
    {"mask": "B"},
    {"mask": "C"},
    {"self_value": "content", "cross_value": "content"},
    {"self_value": "position", "cross_value": "position"},
    {"self_value": "position", "cross_value": "sum"},
    {"self_value": "sum", "cross_value": "sum"},
    {"self_value": "position", "cross_value": "joined"},
    {"step_position": False},
    {"length": "pad"},
    {"queries": 4},
]
VARIANTS = {
    **MODELS,
    **{
        f"{name}, padded": settings | {"length": "pad"}
        for name, settings in MODELS.items()
        if "tan" not in name
    },
    **{str(switch): MODELS["composite"] | {"length": "pad"} | switch for switch in SWITCHES},
    "best, alone": MODELS["best"] | {"decoder": "alone", "length": "pad"},
    "random": {"name": "random"},
    "even-split": {"name": "even-split"},
}
pytestmark = pytest.mark.usefixtures("one_thread")


def build(values):
    settings = find_settings(values["name"])(**values)
    torch.manual_seed(0)
    network = build_network(settings, 6, 5).eval()
    with torch.no_grad():
        # Heads that start at zero would hide everything before them.
        for weight in network.parameters():
            weight.add_(0.1 * torch.randn_like(weight))
    return network, settings


@torch.no_grad()
def predict(values, videos, manuals):
    network, settings = build(values)
    return network.predict(stack_inputs(videos, manuals, settings, CPU))


def numbers(predictions):
    return np.concatenate(
        [np.append(prediction.spans, prediction.confidences) for prediction in predictions]
    )


@pytest.mark.parametrize("name", VARIANTS)
def test_padding_and_batch_size_change_no_output(name):
    together = predict(VARIANTS[name], VIDEOS, MANUALS)
    pairs = zip(VIDEOS, MANUALS, strict=True)
    alone = [
        prediction
        for video, manual in pairs
        for prediction in predict(VARIANTS[name], [video], [manual])
    ]
    assert len(together) == 9
    for batched, single in zip(together, alone, strict=True):
        assert batched.reported_count == single.reported_count
    if "tan" in name:
        # The one-row video makes equal moments, which tie.
        together, alone = together[:4], alone[:4]
    assert numbers(together) == pytest.approx(numbers(alone), abs=2e-4)


@pytest.mark.parametrize("name", MODELS)
def test_every_weight_gets_a_finite_gradient_from_an_awkward_batch(name):
    network, settings = build(MODELS[name])
    losses = network.train()(stack_inputs(VIDEOS, MANUALS, settings, CPU), stack_truth(SPANS, CPU))
    sum(losses.values()).backward()
    for key, weight in network.named_parameters():
        assert weight.grad is not None, key
        assert weight.grad.isfinite().all(), key


def test_no_two_switches_give_the_same_model():
    variants = [MODELS["composite"] | switch for switch in [{}, *SWITCHES]]
    outputs = {
        numbers(predict(variant, VIDEOS[:1], MANUALS[:1])).round(4).tobytes()
        for variant in variants
    }
    assert len(outputs) == len(variants)


@pytest.mark.parametrize(
    ("values", "sees_neighbours"),
    [
        (MODELS["composite"], True),
        (MODELS["composite"] | {"mask": "B"}, False),
        (MODELS["composite-eatr"] | {"encoder_layers": 0, "score_loss": "softmax"}, True),
        (MODELS["lvtr"], True),
        (MODELS["eatr"], False),
        (MODELS["moment-detr"], False),
        (MODELS["2d-tan, conv"], False),
    ],
)
def test_only_joint_models_let_one_step_move_another(values, sees_neighbours):
    changed = np.vstack([MANUALS[0][:1], -MANUALS[0][1:]])
    before, after = (
        numbers(predict(values, VIDEOS[:1], [manual])[:1]) for manual in (MANUALS[0], changed)
    )
    assert len(before)
    assert np.allclose(before, after, atol=1e-6) != sees_neighbours


def test_the_joint_attention_is_the_product_of_content_and_position():
    network, settings = build(MODELS["composite"] | {"heads": 1})
    weights, spans = network.attention_maps(stack_inputs(VIDEOS[:1], MANUALS[:1], settings, CPU))
    content, position, joint = weights
    assert joint.shape == (3, 2, 16)
    assert spans.shape == (3, 2, 2)
    assert torch.allclose(joint, torch.nn.functional.normalize(content * position, p=1, dim=2))
    assert not torch.allclose(content, position)


@torch.no_grad()
def test_the_longest_moment_of_2d_tan_starts_as_a_mean_of_its_rows():
    settings = find_settings("2d-tan")(moments="conv", width=32)
    network = build_network(settings, 6, 5)
    stack = torch.nn.Sequential(*network.lengthenings)
    assert not stack(torch.zeros(1, 32, 64)).any()
    assert 0.5 < stack(torch.ones(1, 32, 64)).mean() < 2
    assert network.get_submodule(*network.rate_factors()) is network.lengthenings
