"""One level of the 2-D Daubechies-3 wavelet transform, with zero padding, as a differentiable layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

DB3 = (
    0.33267055295008263,
    0.8068915093110925,
    0.45987750211849154,
    -0.13501102001025458,
    -0.08544127388202666,
    0.03522629188570953,
)
"""The low-pass taps."""

PADDING = len(DB3) - 2


class Wavelet(nn.Module):
    """The transform and its inverse. The bands are the approximation, then horizontal, vertical and diagonal detail."""

    filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        low = torch.tensor(DB3)
        high = torch.tensor([(-1) ** i * tap for i, tap in enumerate(reversed(DB3))])
        filters = [torch.outer(down, across) for across in (low, high) for down in (low, high)]
        self.register_buffer("filters", torch.stack(filters)[:, None], persistent=False)

    def forward(self, plane: Tensor) -> Tensor:
        """(batch, rows, columns) to bands (batch, 4, (rows + 5) // 2, (columns + 5) // 2)."""
        rows, columns = plane.shape[1:]
        even = F.pad(plane, (0, columns % 2, 0, rows % 2))
        return F.conv2d(even[:, None], self.filters, stride=2, padding=PADDING)

    def inverse(self, bands: Tensor, rows: int, columns: int) -> Tensor:
        """Bands back to (batch, rows, columns). The filters are orthogonal, so this is the transpose."""
        return F.conv_transpose2d(bands, self.filters, stride=2, padding=PADDING)[:, 0, :rows, :columns]
