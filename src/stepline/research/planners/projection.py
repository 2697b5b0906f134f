"""Projects any source's frozen features to the shared width."""

import torch
from torch import Tensor, nn


class Projection(nn.Module):
    """PCA of the training rows, scaled to a mean square of 1. Nothing is learnt by gradient.

    Narrower features are padded with zeros. Features that already have the shared width are only
    standardised.
    """

    mean: Tensor
    directions: Tensor

    def __init__(self, source_width: int, shared_width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(source_width))
        self.register_buffer("directions", torch.zeros(source_width, shared_width))

    def fit(self, rows: Tensor) -> None:
        """Estimate the mean and the principal directions from `rows` [P, D]."""
        self.mean.copy_(rows.mean(dim=0))
        centred = rows.cpu() - self.mean.cpu()
        if len(self.directions) == self.directions.shape[1]:
            variances = centred.square().mean(dim=0)
            # The floor keeps a column that barely moved in training from being blown up.
            self.directions.copy_((variances + 0.1 * variances.mean() + 1e-12).rsqrt().diag())
            return
        variances, directions = torch.linalg.eigh((centred.T @ centred).double() / len(rows))
        count = min(self.directions.shape)
        # Directions with no variance in training are arbitrary, so they are zeroed.
        is_used = variances[-count:] > 1e-6 * variances[-1]
        spread = (variances[-count:].sum() / self.directions.shape[1]).sqrt().clamp(min=1e-12)
        self.directions[:, :count] = (directions[:, -count:] * is_used / spread).flip(1).float()

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) @ self.directions
