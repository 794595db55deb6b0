"""SeaMoon's network, and the ablation's transformer."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from torch_peer.batches import CHANNELS, MOTIONS, Batch, centred, sum_over_axes
from torch_peer.convolutions import EAGER, Variant

TAPS = (1, 15, 31)
LEAKY_SLOPE = 0.01
KEPT_OF_256 = 51  # Dropout 0.8, decided by one byte.
BLOCKS, WIDTH, HEADS, INNER_WIDTH = 7, 128, 4, 224  # Of the transformer.
TRANSFORMER_KEPT_OF_256 = 230


class Network(nn.Module):  # type: ignore[misc]
    """The paper's three convolutions, and its K heads as one 1x1 convolution."""

    def __init__(self, fold_heads: bool, variant: Variant = EAGER) -> None:
        super().__init__()
        self.convolve = variant.convolve
        self.fold_heads = fold_heads
        self.dropout_widths = CHANNELS[1:-1]
        self.conv_layers = nn.ModuleList(
            nn.Conv2d(inputs, outputs, (1, taps))
            for (inputs, outputs), taps in zip(itertools.pairwise(CHANNELS), TAPS, strict=True)
        )
        self.heads = nn.Conv2d(CHANNELS[-1], MOTIONS * 3, 1)
        self.to(memory_format=torch.channels_last)

    def forward(self, batch: Batch, noise: Sequence[Tensor] = ()) -> Tensor:
        """Centred motions [B, rows, K * 3] in fp32. `noise`, from draw_noise, turns dropout on."""
        *hidden_layers, last = self.conv_layers
        rows, scale = batch.embedding, 1.0
        for index, layer in enumerate(hidden_layers):
            rows = self.convolve(rows, scaled(layer.weight, scale), layer.bias)
            rows = functional.leaky_relu(rows, LEAKY_SLOPE, inplace=not noise)
            if noise:
                rows = rows * dropout_mask(noise[index], batch.is_row).to(rows.dtype)
                scale = 256 / KEPT_OF_256  # Cheaper on the next weights than on the rows.
            else:
                rows = rows.mul_(batch.is_row.to(rows.dtype))

        weight = scaled(last.weight, scale)
        if self.fold_heads:
            rows = self.convolve(rows, *self.fold(weight, last.bias))[..., : MOTIONS * 3]
        else:
            rows = self.convolve(rows, weight, last.bias)
            rows = self.convolve(rows, self.heads.weight, self.heads.bias)
        return centred(rows.float(), batch)

    def fold(self, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The last convolution times the heads, padded to 16 outputs, which run faster than 9."""
        padding = -MOTIONS * 3 % 16
        heads = functional.pad(self.heads.weight.flatten(1), (0, 0, 0, padding))
        by_tap = weight.permute(0, 2, 3, 1)  # [out, 1, taps, in], as stored
        folded = (heads @ by_tap.flatten(1)).unflatten(1, by_tap.shape[1:]).permute(0, 3, 1, 2)
        return folded, heads @ bias + functional.pad(self.heads.bias, (0, padding))


class Block(nn.Module):  # type: ignore[misc]
    """nn.TransformerEncoderLayer, less its copies and its dropout of the attention weights."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.feed_forward_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.output = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.expand, self.contract = nn.Linear(WIDTH, INNER_WIDTH), nn.Linear(INNER_WIDTH, WIDTH)

    def forward(self, total: Tensor, is_row: Tensor, noise: Sequence[Tensor]) -> Tensor:
        def dropped(rows: Tensor, place: int) -> Tensor:
            mask = dropout_mask(noise[place], is_row, TRANSFORMER_KEPT_OF_256)
            return rows * mask.to(rows.dtype).mul_(256 / TRANSFORMER_KEPT_OF_256)

        qkv = self.qkv(self.attention_norm(total)).unflatten(2, (3, HEADS, -1))
        is_key = is_row.bool().view(len(is_row), 1, 1, -1)
        attended = functional.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4), is_key)
        total = total + dropped(self.output(attended.transpose(1, 2).flatten(2)), 0)
        inner = dropped(self.expand(self.feed_forward_norm(total)).relu_(), 1)
        return total + dropped(self.contract(inner), 2)


class Transformer(nn.Module):  # type: ignore[misc]
    """The network of configs/ablations/transformer.json."""

    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Linear(CHANNELS[0], WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.final_norm = nn.LayerNorm(WIDTH)
        self.heads = nn.Linear(WIDTH, MOTIONS * 3)
        self.dropout_widths = (WIDTH, INNER_WIDTH, WIDTH) * BLOCKS
        angles = torch.arange(1024)[:, None] * 1e4 ** (-torch.arange(0, WIDTH, 2) / WIDTH)
        self.register_buffer("positions", torch.stack([angles.sin(), angles.cos()], 2).flatten(1))

    def forward(self, batch: Batch, noise: Sequence[Tensor]) -> Tensor:
        total = self.positions[: batch.is_row.shape[1]] + self.projection(batch.embedding)
        for index, block in enumerate(self.blocks):
            total = block(total, batch.is_row, noise[3 * index : 3 * index + 3])
        return centred(self.heads(self.final_norm(total)).float(), batch)


def scaled(weight: Tensor, scale: float) -> Tensor:
    return weight if scale == 1 else weight * scale


def draw_noise(batch: Batch, widths: Sequence[int]) -> list[Tensor]:
    """For each layer with dropout, random bytes [B + rows, channels]."""
    count = sum(batch.is_row.shape[:2])
    return [batch.is_row.new_empty(count, width).random_() for width in widths]


def dropout_mask(noise: Tensor, is_row: Tensor, kept_of_256: int = KEPT_OF_256) -> Tensor:
    """1 where a value is kept, 0 where it is dropped or is padding: [B, rows, channels].

    Each value's byte is its protein's XOR its row's (tabulation hashing: any three are
    independent). PyTorch's own dropout, compiled or not, is a large part of a step on the CPU.
    """
    proteins = is_row.shape[0]
    return (noise[:proteins, None] ^ noise[None, proteins:]).lt_(is_row * kept_of_256)


def predict(network: Network, batch: Batch) -> Tensor:
    """Motions [B, rows, K, 3], centred and scaled to squared norm L."""
    motions = network(batch)
    scale = (batch.is_residue.sum(1) / sum_over_axes(motions.square().sum(1))).sqrt()
    return motions.unflatten(2, (MOTIONS, 3)) * scale[:, None, :, None]
