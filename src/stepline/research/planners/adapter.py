"""OSEF's token-global adapter from evidence to plan."""

from torch import Tensor, nn

from stepline.research.grounders.layers import mlp, position_code
from stepline.research.planners.batches import Question, Sizes
from stepline.research.planners.layers import encoder, learnt
from stepline.research.planners.settings import OsefSettings


class TokenGlobalAdapter(nn.Module):
    """2T endpoint queries attend to the cells of all candidates. Tokens carry no candidate id."""

    def __init__(self, settings: OsefSettings, sizes: Sizes) -> None:
        super().__init__()
        width = settings.width
        self.dropout = nn.Dropout(settings.input_dropout)
        self.cell_input = nn.Linear(sizes.video_width, width)
        self.score_input = nn.Linear(1, width)
        self.query_input = nn.Linear(2 * sizes.text_width, width)
        self.context = encoder(settings, layers=1, norm_first=True)
        self.endpoint_queries = learnt(2 * sizes.horizon, width)
        self.attention = nn.MultiheadAttention(width, settings.heads, batch_first=True)
        self.output = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, sizes.video_width))

    def forward(
        self, question: Question, cell_scores: Tensor, visible: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The scene chain [B, T, 2, D], and the mean attention [B, K, M] on each cell.

        Only the cells that `visible` [B, K, M] marks are read.
        """
        is_hidden = ~visible[..., None]
        query = self.query_input(self.dropout(question.query.flatten(1)))[:, None]
        tokens = self.cell_input(self.dropout(question.cells.masked_fill(is_hidden, 0)))
        tokens = tokens + self.score_input(cell_scores[..., None].masked_fill(is_hidden, 0))
        positions = position_code(question.cell_mask.flatten(0, 1), tokens.shape[-1])
        tokens = (tokens + positions.view_as(tokens)).flatten(1, 2) + query
        ignored = ~visible.flatten(1)
        tokens = self.context(tokens, src_key_padding_mask=ignored)
        attended, attention = self.attention(self.endpoint_queries + query, tokens, tokens, ignored)
        chain = self.output(attended + self.endpoint_queries).unflatten(1, (-1, 2))
        return chain, attention.mean(dim=1).view_as(visible)
