"""Proteins, padded into batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

CHANNELS = (1024, 256, 128, 64)
MOTIONS = 3
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


@dataclass
class Protein:
    embedding: Tensor  # [L + 2, channels]
    motions: Tensor  # [L, K * 3]
    coverage: Tensor  # [L]


@dataclass
class Batch:
    """Proteins padded to the longest; `rows` counts the two special tokens.

    Packing them into one sequence is slower: oneDNN's weight gradient picks poor kernels
    for it, and the gaps waste more rows than padding proteins of similar length does.
    """

    embedding: Tensor  # [B, rows, channels]
    is_row: Tensor  # [B, rows, 1], uint8
    is_residue: Tensor  # [B, rows, 1]
    coverage: Tensor  # [B, rows, 1]
    weighted_motions: Tensor  # [B, rows, K * 3]
    motion_energy: Tensor  # [B], the weighted squared norm of all true motions


def make_batch(proteins: Sequence[Protein], device: str, dtype: torch.dtype) -> Batch:
    def stack(tensors: list[Tensor]) -> Tensor:
        return nn.utils.rnn.pad_sequence(tensors, batch_first=True).to(device)

    def stack_residues(tensors: list[Tensor]) -> Tensor:
        return functional.pad(stack(tensors).float(), (0, 0, 1, 1))

    coverage = stack_residues([protein.coverage[:, None] for protein in proteins])
    motions = stack_residues([protein.motions for protein in proteins])
    return Batch(
        embedding=stack([protein.embedding.to(dtype) for protein in proteins]),
        is_row=stack([torch.ones(len(protein.embedding), 1).byte() for protein in proteins]),
        is_residue=(coverage > 0).float(),
        coverage=coverage,
        weighted_motions=coverage * motions,
        motion_energy=(coverage * motions.square()).sum((1, 2)),
    )


def centred(motions: Tensor, batch: Batch) -> Tensor:
    """Subtracts the mean over each protein's residues, and zeroes its other rows."""
    total = (motions * batch.is_residue).sum(1, keepdim=True)
    return (motions - total / batch.is_residue.sum(1, keepdim=True)) * batch.is_residue


def sum_over_axes(values: Tensor) -> Tensor:
    """[B, K * 3] to [B, K]."""
    return values.unflatten(1, (MOTIONS, 3)).sum(2)
