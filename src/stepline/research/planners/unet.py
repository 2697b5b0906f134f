"""The one-dimensional U-Net over a plan's T rows that the diffusion planners share."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from stepline.research.grounders.layers import mlp
from stepline.research.planners.layers import index_code
from stepline.research.planners.settings import DiffusionSettings

BLOCK_COUNT = 12


class UNet(nn.Module):
    """Three levels of two residual blocks, two in the middle, and two levels back up.

    Args:
        settings: Gives the base width and the number of heads.
        widths: The widths of the input rows and of the output rows.
        attention: Whether the rows attend to each other after each level.
        guide_width: If not 0, each block cross-attends to a separate vector of that width.
    """

    def __init__(
        self,
        settings: DiffusionSettings,
        widths: tuple[int, int],
        attention: bool = False,
        guide_width: int = 0,
    ) -> None:
        super().__init__()
        width = self._width = settings.width
        self.time = nn.Sequential(
            nn.Linear(width, 4 * width), nn.Mish(), nn.Linear(4 * width, width)
        )
        down = pairwise([widths[0], width, 2 * width, 4 * width, 4 * width])
        self.levels = nn.ModuleList(
            _Level(settings, *pair, attention, guide_width)
            for pair in [*down, (8 * width, 2 * width), (4 * width, width)]
        )
        # A kernel of 2 at stride 1 takes one row off, or adds one.
        self.shorten = nn.ModuleList(
            nn.Conv1d(channels, channels, 2) for channels in (width, 2 * width)
        )
        self.lengthen = nn.ModuleList(
            nn.ConvTranspose1d(channels, channels, 2) for channels in (2 * width, width)
        )
        self.output = nn.Sequential(_convolution(width, width), nn.Conv1d(width, widths[1], 1))

    def forward(self, rows: Tensor, times: Tensor, guides: Tensor | None) -> Tensor:
        """[B, T, out] for `rows` [B, T, in] at `times` [B], with `guides` [B, 12, G] if any."""
        time = self.time(index_code(times, self._width))

        def level(index: int, stream: Tensor) -> Tensor:
            level_guides = None if guides is None else guides[:, 2 * index : 2 * index + 2]
            return self.levels[index](stream, time, level_guides)

        upper = level(1, self.shorten[0](level(0, rows.mT)))
        lower = level(2, self.shorten[1](upper))
        stream = level(3, lower)
        stream = self.lengthen[0](level(4, torch.cat([stream, lower], dim=1)))
        stream = self.lengthen[1](level(5, torch.cat([stream, upper], dim=1)))
        return self.output(stream).mT


class _Level(nn.Module):
    def __init__(
        self,
        settings: DiffusionSettings,
        in_channels: int,
        out_channels: int,
        attention: bool,
        guide_width: int,
    ) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            _Block(settings, channels, out_channels, guide_width)
            for channels in (in_channels, out_channels)
        )
        self.attention = None
        if attention:
            self.attention = nn.MultiheadAttention(out_channels, settings.heads, batch_first=True)

    def forward(self, stream: Tensor, time: Tensor, guides: Tensor | None) -> Tensor:
        for index, block in enumerate(self.blocks):
            stream = block(stream, time, None if guides is None else guides[:, index, None])
        if self.attention is None:
            return stream
        return stream + self.attention(stream.mT, stream.mT, stream.mT, need_weights=False)[0].mT


class _Block(nn.Module):
    def __init__(
        self, settings: DiffusionSettings, in_channels: int, out_channels: int, guide_width: int
    ) -> None:
        super().__init__()
        self.first, self.second = (
            _convolution(in_channels, out_channels),
            _convolution(out_channels, out_channels),
        )
        for weight in self.second[0].parameters():
            nn.init.zeros_(weight)
        self.time = nn.Sequential(nn.Mish(), nn.Linear(settings.width, out_channels))
        self.guidance = (
            _Guidance(out_channels, settings.heads, guide_width) if guide_width else None
        )
        self.skip = (
            nn.Conv1d(in_channels, out_channels, 1)
            if in_channels != out_channels
            else nn.Identity()
        )

    def forward(self, stream: Tensor, time: Tensor, guide: Tensor | None) -> Tensor:
        inner = self.first(stream) + self.time(time)[..., None]
        if self.guidance is not None:
            inner = self.guidance(inner.mT, guide).mT
        return self.second(inner) + self.skip(stream)


class _Guidance(nn.Module):
    def __init__(self, width: int, heads: int, guide_width: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(
            width, heads, kdim=guide_width, vdim=guide_width, batch_first=True
        )
        self.norm = nn.LayerNorm(width)
        self.feed_forward = mlp(width, 4 * width, width)

    def forward(self, rows: Tensor, guide: Tensor) -> Tensor:
        rows = self.norm(rows + self.attention(rows, guide, guide, need_weights=False)[0])
        return rows + self.feed_forward(rows)


def _convolution(in_channels: int, out_channels: int) -> nn.Sequential:
    # PDPP's 32 groups, or fewer where a narrow model would leave a group too few values.
    groups = max(count for count in (1, 2, 4, 8, 16, 32) if out_channels % (8 * count) == 0)
    return nn.Sequential(
        nn.Conv1d(in_channels, out_channels, 3, padding=1),
        nn.GroupNorm(groups, out_channels),
        nn.Mish(),
    )
