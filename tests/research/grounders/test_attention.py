import pytest
import torch

from stepline.research.grounders.attention import Attention, composite_mask

# Two steps and three queries, as in the paper's figure 5.
PATTERNS = {
    "A": ["xxxxxx", "xxxxxx", "xxxxxx", "xxxxxx", "xxxxxx", "xxxxxx"],
    "B": ["xxx...", "xxx...", "xxx...", "...xxx", "...xxx", "...xxx"],
    "C": ["x..x..", ".x..x.", "..x..x", "x..x..", ".x..x.", "..x..x"],
    "D": ["xxxx..", "xxx.x.", "xxx..x", "x..xxx", ".x.xxx", "..xxxx"],
}


def drawn(mask):
    return ["".join("x" if allowed else "." for allowed in row) for row in mask]


@pytest.mark.parametrize("kind", PATTERNS)
def test_masks_are_those_of_figure_5(kind):
    assert drawn(composite_mask(kind, torch.tensor([[True, True]]), 3)[0]) == PATTERNS[kind]


def test_a_padded_step_is_seen_only_by_itself():
    mask = composite_mask("D", torch.tensor([[True, False]]), 2)[0]
    assert drawn(mask) == ["xx..", "xx..", "x.x.", ".x.x"]


def test_logits_are_content_plus_position_within_each_head():
    torch.manual_seed(0)
    attention = Attention(width=4, heads=2, dropout=0.0, parts=2)
    queries, keys, values = torch.randn(2, 1, 3, 4), torch.randn(2, 1, 5, 4), torch.randn(1, 5, 4)
    heads = []
    for head, columns in enumerate([slice(0, 2), slice(2, 4)]):
        terms = [
            attention.query_maps[part](queries[part])[0, :, columns]
            @ attention.key_maps[part](keys[part])[0, :, columns].T
            / 2  # The root of the doubled head width.
            for part in range(2)
        ]
        assert torch.allclose(attention.part_logits(queries, keys)[:, 0, head], torch.stack(terms))
        heads.append(sum(terms).softmax(dim=1) @ attention.value_map(values)[0, :, columns])
    found = attention(queries, keys, values, torch.ones(1, 1, 5, dtype=torch.bool))
    assert torch.allclose(found[0], attention.output_map(torch.cat(heads, dim=1)), atol=1e-6)
