"""From the model's state to the scores by which the decoder weighs paths."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from stepline.alignment.decoding.semi_markov import Scores
from stepline.alignment.decoding.states import OTHER_WORK, Kind, states_of
from stepline.alignment.model.inputs import Inputs
from stepline.alignment.model.layers import PAIR_WIDTH, WIDTH, PairLinear, State, small

_RULED_OUT_NATS = 50.0
_ORDER_WIDTH, _ORDER_FEATURES = 24, 15
# The logarithms of the lengths, in mean steps, between which a length's score is interpolated.
_KNOTS = torch.linspace(-5, 3.5, 18)


class Scorer(nn.Module):
    """Scores bins, segments and transitions, from a normalised `State`."""

    def __init__(self) -> None:
        super().__init__()
        self.pairs = small(PairLinear(PAIR_WIDTH, 3))
        self.bins = small(nn.Linear(WIDTH, Kind.EDGE + 1))
        self.lengths = small(nn.Linear(WIDTH, 3))
        self.kinds = small(nn.Linear(WIDTH, len(Kind) ** 2))
        self.order_ends = nn.Linear(WIDTH, 2 * _ORDER_WIDTH)
        self.order_pairs = nn.Linear(_ORDER_FEATURES, _ORDER_WIDTH)
        self.order_out = small(nn.Linear(_ORDER_WIDTH, 1))
        # Training begins from a task that fills the video.
        with torch.no_grad():
            usual = self.kinds.bias.view(len(Kind), -1)
            usual[:, 1:-1], usual[:, [*OTHER_WORK, Kind.NEW_CYCLE]] = -1, -2.5

    def forward(self, state: State, places: Tensor, inputs: Inputs) -> Scores:
        """The steps are believed to be at these `places` [M]."""
        states, widths = states_of(len(places)), inputs.edges.diff()[:, None]
        shown, starts, ends = self.pairs(state.pairs)
        others, boundaries = self.bins(state.bins).split([Kind.EDGE - 1, 2], dim=1)
        # Neighbouring bins tell much the same, the more so the shorter they are.
        weights, penalties = (
            (8 * widths).sqrt().clamp(0.4, 1.5),
            _RULED_OUT_NATS * inputs.is_ruled_out,
        )
        bins = states.bin_scores(
            2 * weights * shown - penalties[:, 1:], weights * others - penalties[:, :1]
        )
        starts, ends = 2 * (starts + boundaries[:, :1]), 2 * (ends + boundaries[:, 1:])
        ends = _ahead(ends + widths.mean().log(), inputs.longest_bins).mT
        segments = self._length_scores(state.steps, inputs) + starts[:, None] + ends
        kinds = 2 * self.kinds(state.whole).view(len(Kind), -1) * (1 - torch.eye(len(Kind)))
        order = self._order_scores(state, places, inputs.expected[0])
        return Scores(bins, segments, states.transition_scores(order, kinds))

    def _length_scores(self, steps: Tensor, inputs: Inputs) -> Tensor:
        """[T, D, M] by Student's t on a length's logarithm, so that extreme ones stay possible."""
        shifts, log_precisions, bonuses = self.lengths(steps).T
        deviations = (_KNOTS[:, None] - inputs.expected[1] - shifts) * (log_precisions + 0.5).exp()
        at_knots = 2 * bonuses - 3 * (deviations.square() / 5).log1p() - _KNOTS[:, None]
        lengths = (
            _ahead(inputs.edges[1:, None], inputs.longest_bins)[:, 0] - inputs.edges[:-1, None]
        )
        logs = lengths.clamp(_KNOTS[0].exp(), _KNOTS[-1].exp()).log()
        return (1 - (logs[..., None] - _KNOTS).abs() / _KNOTS.diff()[0]).relu() @ at_knots

    def _order_scores(self, state: State, places: Tensor, expected_places: Tensor) -> Tensor:
        """[M + 1, M + 1] by the order of the manual, of the examples, and of the belief so far."""
        orders = torch.stack([torch.arange(len(places)), expected_places, places])
        ranks = orders.argsort(stable=True).argsort()
        sources, targets = (functional.pad(ranks, (0, 1), value=rank) for rank in (-1, len(places)))
        skipped = targets[:, None] - sources[..., None] - 1
        distances = skipped.abs().clamp(max=30).log1p()
        features = [skipped == 0, skipped == 1, skipped == -1, skipped < -1, distances]
        leaving, arriving = self.order_ends(torch.cat([state.steps, state.whole[None]])).chunk(2, 1)
        hidden = (
            self.order_pairs(torch.cat(features).permute(1, 2, 0)) + leaving[:, None] + arriving
        )
        usual = -(1.5 * distances + (skipped != 0) + (skipped < 0))[:2].mean(dim=0)
        return usual + 2 * self.order_out(hidden.relu())[..., 0]


def _ahead(values: Tensor, count: int) -> Tensor:
    """[T, C, count] the rows of `values` [T, C] from each one on. Zero past the end."""
    return functional.pad(values, (0, 0, 0, count - 1)).unfold(0, count, 1)
