"""Shows that what is timed computes the published values."""

import argparse
import functools
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from torch_peer.batches import DTYPES, MOTIONS, Protein, centred, make_batch
from torch_peer.convolutions import convolve, convolve_by_tap
from torch_peer.loss import protein_losses, signed_permutations
from torch_peer.networks import Network, predict
from torch_peer.passes import maybe_compile


def load_sample(shared: Path, name: str) -> Protein:
    rebuild_array = np.empty(0).__reduce__()[0]
    aliases = [
        (rebuild_array, f"numpy.{core}.multiarray._reconstruct") for core in ("core", "_core")
    ]
    arrays = [*aliases, np.ndarray, np.dtype, np.dtypes.Float64DType]
    with torch.serialization.safe_globals(arrays):
        sample = torch.load(shared / f"published/data_test/training_data/{name}_ProstT5_data.pt")
    coverage = torch.from_numpy(sample["data"][0][2])
    unit_motions = sample["eigvects"][:, :MOTIONS].reshape(-1, 3, MOTIONS).mT.flatten(1)
    return Protein(sample["emb"], unit_motions * len(coverage) ** 0.5, coverage)


def load_published_network(shared: Path, fold_heads: bool) -> Network:
    (path,) = shared.glob("published/weights/ProstT5_5ref_*/*.pt")
    published = torch.load(path, map_location="cpu")
    state = {key: value for key, value in published.items() if key.startswith("conv_layers.")}
    for kind in ("weight", "bias"):
        heads = [published[f"mode_output_layers.{k}.{kind}"] for k in range(MOTIONS)]
        state[f"heads.{kind}"] = torch.cat(heads)
    network = Network(fold_heads)
    shapes = network.state_dict()
    network.load_state_dict({key: value.view_as(shapes[key]) for key, value in state.items()})
    return network


def load_references(path: Path, prefix: str) -> dict[str, Tensor]:
    tensors = load_file(path).items()
    return {key.removeprefix(prefix): value for key, value in tensors if key.startswith(prefix)}


def motion_error(padded: Tensor, references: dict[str, Tensor]) -> float:
    """The largest relative error of a batch [B, rows, ...] against references [K, L, 3]."""
    errors = []
    for rows, reference in zip(padded.cpu(), references.values(), strict=True):
        motions = rows[1 : reference.shape[1] + 1].reshape(-1, MOTIONS, 3).transpose(0, 1)
        errors.append((motions - reference).norm() / reference.norm())
    return float(torch.stack(errors).max())


def gradient_by_tap_error(dtype: torch.dtype) -> float:
    """The largest relative difference between our gradients of a convolution and PyTorch's."""
    shapes = ((3, 40, 32), (16, 32, 1, 15), (16,))
    operands = [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]
    upstream = torch.randn(3, 40, 16, dtype=dtype)
    ours, stock = (
        torch.autograd.grad(function(*operands), operands, upstream)
        for function in (convolve_by_tap, convolve)
    )
    return max(float((a - b).norm() / b.norm()) for a, b in zip(ours, stock, strict=True))


def check(args: argparse.Namespace) -> bool:
    """Compares the network, the loss and its gradient with the reference values, in batches."""
    shared, device, dtype = args.check, args.device, DTYPES[args.precision]
    compiled = args.compile == "on"

    expected = load_references(shared / "reference/predictions.safetensors", "ProstT5_5ref/")
    batch = make_batch([load_sample(shared, name) for name in expected], device, dtype)
    network = load_published_network(shared, args.fold_heads).to(device, dtype)
    with torch.no_grad():
        predictions = maybe_compile(predict, device, compiled, freeze=True)(network, batch)
    network_error = motion_error(predictions, expected)

    references = functools.partial(load_references, shared / "reference/loss.safetensors")
    gradients, inputs = references("default/gradient/"), references("prediction/")
    totals = torch.stack([references("default/loss/")[name][0] for name in gradients])
    batch = make_batch([load_sample(shared, name) for name in gradients], device, dtype)
    motions = torch.zeros_like(batch.weighted_motions)
    for rows, name in zip(motions, gradients, strict=True):
        rows[1 : inputs[name].shape[1] + 1] = inputs[name].transpose(0, 1).flatten(1)
    losses = maybe_compile(protein_losses, device, compiled)(
        centred(motions.requires_grad_(), batch), batch, signed_permutations().to(device)
    )
    losses.sum().backward()

    rounding = 2e-2 if dtype == torch.bfloat16 else 1e-5
    outcomes = [
        ("predictions", network_error, rounding),
        ("gradients by tap", gradient_by_tap_error(dtype), rounding),
        ("loss", float((losses.detach().cpu() / totals - 1).abs().max()), 1e-5),
        ("loss gradient", motion_error(motions.grad, gradients), 1e-4),
    ]
    for name, error, limit in outcomes:
        verdict = "ok" if error <= limit else "FAILED"
        print(f"{name}: relative error {error:.1e}, limit {limit:.0e}: {verdict}")
    return all(error <= limit for _, error, limit in outcomes)
