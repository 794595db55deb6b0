"""The paper's default loss."""

import itertools

import torch
from torch import Tensor

from torch_peer.batches import MOTIONS, Batch, sum_over_axes

POLAR_ITERATIONS = 6
TINY = 1e-30


def signed_permutations() -> Tensor:
    """Every way to match true motions to predictions, the first sign positive: [cases, K, K]."""
    return torch.stack(
        [
            torch.eye(MOTIONS)[list(order)] * torch.tensor([1, *signs])[:, None]
            for order in itertools.permutations(range(MOTIONS))
            for signs in itertools.product((1, -1), repeat=MOTIONS - 1)
        ]
    )


def nearest_orthogonal(matrices: Tensor) -> Tensor:
    """U V^T of each [..., 3, 3] matrix's SVD, by Newton's iteration with Frobenius scaling.

    torch.linalg.svd loops over the matrices on the CPU, and on CUDA waits for the device, which
    rules out a graph.
    """

    def normalised(values: Tensor) -> Tensor:
        return values * (values.square().sum((-2, -1), keepdim=True) / 3 + TINY).rsqrt()

    def cofactors(values: Tensor) -> Tensor:
        return torch.linalg.cross(values.roll(-1, -2), values.roll(-2, -2))

    result = normalised(matrices)
    determinant_sign = (result * cofactors(result)).sum((-2, -1), keepdim=True).sign()
    for _ in range(POLAR_ITERATIONS):
        result = normalised(result + determinant_sign * normalised(cofactors(result)))
    return result


def protein_losses(motions: Tensor, batch: Batch, matchings: Tensor) -> Tensor:
    """The default loss (the modes term alone) of each protein's centred motions: [B]."""
    # [B, K * K, 9]: the weighted 3x3 moment matrix of each prediction with each true motion.
    moments = motions.mT @ batch.weighted_motions
    moments = moments.view(-1, MOTIONS, 3, MOTIONS, 3).transpose(2, 3).reshape(-1, MOTIONS**2, 9)
    with torch.no_grad():
        candidates = matchings.flatten(1) @ moments  # [B, cases, 9]
        rotations = nearest_orthogonal(candidates.unflatten(2, (3, 3))).flatten(2)
        best = (rotations * candidates).sum(2).argmax(1)
        rotation = rotations.gather(1, best[:, None, None].expand(-1, 1, 9))
    overlaps = ((moments * rotation).sum(2).view(-1, MOTIONS, MOTIONS) * matchings[best]).sum(2)
    energies = sum_over_axes((batch.coverage * motions.square()).sum(1))
    # At the best scale, the residual of g against p is <g, g> - <g, p>^2 / <p, p>.
    explained = (overlaps.square() / energies.clamp_min(TINY)).sum(1)
    return (batch.motion_energy - explained) / batch.is_residue.sum((1, 2))
