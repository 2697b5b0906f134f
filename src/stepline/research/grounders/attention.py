"""The attention module that all grounders share, and the masks between composite queries."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from stepline.research.grounders.settings import MaskType


class Attention(nn.Module):
    """Multi-head attention whose queries and keys come in parts, such as content and position.

    Each part has separate linear maps, and the parts are concatenated within each head. The logits
    are then the sum of the parts' products, with no cross terms (equation 2).
    """

    def __init__(
        self, width: int, heads: int, dropout: float, parts: int = 1, value_width: int | None = None
    ) -> None:
        super().__init__()
        self._heads, self._dropout = heads, dropout
        self._scale = (parts * width / heads) ** -0.5
        self.query_maps = nn.ModuleList(nn.Linear(width, width) for _ in range(parts))
        self.key_maps = nn.ModuleList(nn.Linear(width, width) for _ in range(parts))
        self.value_map = nn.Linear(value_width or width, width)
        self.output_map = nn.Linear(width, width)
        for weight in self.parameters():
            if weight.ndim > 1:
                nn.init.xavier_uniform_(weight)

    def forward(
        self, queries: Sequence[Tensor], keys: Sequence[Tensor], values: Tensor, allowed: Tensor
    ) -> Tensor:
        """[B, Q, W] for query parts [B, Q, W], key parts [B, N, W] and `values` [B, N, V].

        `allowed` [B, Q or 1, N] says which keys a query may see.
        """
        mixed = scaled_dot_product_attention(
            torch.cat(self._mapped(self.query_maps, queries), dim=-1),
            torch.cat(self._mapped(self.key_maps, keys), dim=-1),
            self._by_head(self.value_map(values)),
            attn_mask=allowed[:, None],
            dropout_p=self._dropout if self.training else 0.0,
            scale=self._scale,
        )
        return self.output_map(mixed.transpose(1, 2).flatten(2))

    def part_logits(self, queries: Sequence[Tensor], keys: Sequence[Tensor]) -> Tensor:
        """[parts, B, heads, Q, N] each part's scaled share of the logits."""
        mapped_queries = torch.stack(self._mapped(self.query_maps, queries))
        return mapped_queries @ torch.stack(self._mapped(self.key_maps, keys)).mT * self._scale

    def _mapped(self, maps: nn.ModuleList, parts: Sequence[Tensor]) -> list[Tensor]:
        return [self._by_head(linear(part)) for linear, part in zip(maps, parts, strict=True)]

    def _by_head(self, rows: Tensor) -> Tensor:
        return rows.unflatten(-1, (self._heads, -1)).transpose(1, 2)


def composite_mask(kind: MaskType, step_mask: Tensor, query_count: int) -> Tensor:
    """[B, MK, MK] the self-attention mask of figure 5. Query m * K + k is query k of step m.

    With A, a query attends to all queries; with B, to those of the same step; with C, to those of
    the same learnable query; with D, to both B's and C's. A padded step's query is attended to only
    by itself, which keeps every row of the mask from being empty.
    """
    index = torch.arange(step_mask.shape[1] * query_count, device=step_mask.device)
    steps, queries = index // query_count, index % query_count
    same_step, same_query = steps[:, None] == steps, queries[:, None] == queries
    pattern = {
        "A": torch.ones_like(same_step),
        "B": same_step,
        "C": same_query,
        "D": same_step | same_query,
    }[kind]
    return pattern & step_mask[:, None, steps] | same_step & same_query
