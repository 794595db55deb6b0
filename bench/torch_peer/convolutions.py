"""PyTorch's fastest ways to convolve."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx
from torch.nn import functional


def as_image(rows: Tensor) -> Tensor:
    """[B, rows, channels] as channels-last images, one pixel high."""
    return rows.unsqueeze(1).permute(0, 3, 1, 2)


def as_rows(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).squeeze(1)


def convolve(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """[B, rows, in] to [B, rows, out], with weights [out, in, 1, taps]. Copies nothing."""
    taps = weight.shape[-1]
    # On the CPU a plain fp32 product goes to MKL, which is slower than oneDNN on AMD.
    if taps == 1 and (rows.is_cuda or rows.dtype == torch.bfloat16):
        return functional.linear(rows, weight.flatten(1), bias)
    return as_rows(functional.conv2d(as_image(rows), weight, bias, padding=(0, taps // 2)))


class ConvolveWithGradientByTap(torch.autograd.Function):  # type: ignore[misc]
    """`convolve`, with the weight gradient as one matrix product for each tap.

    On wide filters oneDNN's own weight gradient is far from the peak at most lengths.
    """

    @staticmethod
    def forward(context: FunctionCtx, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(rows, weight)
        return convolve(rows, weight, bias)

    @staticmethod
    def backward(context: FunctionCtx, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, weight = context.saved_tensors
        taps = weight.shape[-1]
        halo = taps // 2
        gradient = gradient.contiguous()
        by_rows = functional.conv_transpose2d(as_image(gradient), weight, padding=(0, halo))

        # The proteins end to end, each followed by a gap: [N + taps - 1, in] and [out, N].
        proteins, length, width = rows.shape
        inputs = rows.new_zeros(proteins * (length + halo) + 2 * halo, width)
        inputs[halo:-halo].view(proteins, -1, width)[:, :length] = rows
        outputs = functional.pad(gradient, (0, 0, 0, halo)).flatten(0, 1).T.contiguous()
        windows = inputs.unfold(0, outputs.shape[1], 1)  # [taps, in, N]
        by_tap = [  # oneDNN's product, not MKL's: see `convolve`.
            torch.ops.mkldnn._linear_pointwise(outputs, window, None, "none", [], "")
            for window in windows
        ]
        return as_rows(by_rows), as_image(torch.stack(by_tap, 1)), outputs.sum(1)


def convolve_by_tap(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if weight.shape[-1] == 1:
        return convolve(rows, weight, bias)
    return ConvolveWithGradientByTap.apply(rows, weight.to(rows.dtype), bias.to(rows.dtype))


@dataclass(frozen=True)
class Variant:
    name: str
    compiled: bool = False
    convolve: Callable[[Tensor, Tensor, Tensor], Tensor] = convolve


EAGER = Variant("eager")
EAGER_BY_TAP = Variant("eager, weight gradients by tap", convolve=convolve_by_tap)
COMPILED = Variant("compiled", compiled=True)
