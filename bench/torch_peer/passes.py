"""One pass of training or inference over a workload."""

import argparse
import functools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from torch_peer.batches import DTYPES, Batch, Protein, make_batch
from torch_peer.convolutions import Variant
from torch_peer.loss import protein_losses, signed_permutations
from torch_peer.networks import Network, Transformer, draw_noise, predict

LEARNING_RATE = 0.01
# With fewer on one thread, PyTorch takes a 1x1 convolution away from oneDNN.
SMALLEST_CPU_BATCH = 16

# One pass over the whole workload.
Pass = Callable[[], None]


def maybe_compile(
    function: Callable[..., Tensor], device: str, compiled: bool, freeze: bool = False
) -> Callable[..., Tensor]:
    if not compiled:
        return function
    torch.compiler.reset()
    torch._dynamo.config.recompile_limit = 1024
    torch._inductor.config.freezing = freeze  # Packs constant weights once.
    # On the CPU the time is in oneDNN, so a version for each shape would gain nothing.
    dynamic = False if device == "cuda" else None
    result: Callable[..., Tensor] = torch.compile(function, fullgraph=True, dynamic=dynamic)
    return result


def training_pass(
    workload: list[list[Protein]],
    args: argparse.Namespace,
    variant: Variant,
    transformer: bool = False,
) -> Pass:
    dtype = DTYPES[args.precision]
    batches = [make_batch(proteins, args.device, dtype) for proteins in workload]
    network = (Transformer() if transformer else Network(args.fold_heads, variant)).to(args.device)
    matchings = signed_permutations().to(args.device)
    optimiser = torch.optim.Adam(
        network.parameters(), LEARNING_RATE, fused=True, capturable=args.device == "cuda"
    )

    def batch_loss(batch: Batch, noise: Sequence[Tensor]) -> Tensor:
        mixed = dtype == torch.bfloat16
        with torch.autocast(args.device, torch.bfloat16, enabled=mixed, cache_enabled=False):
            motions = network(batch, noise)
        return protein_losses(motions, batch, matchings).mean()

    loss = maybe_compile(batch_loss, args.device, variant.compiled)

    def run() -> None:
        for batch in batches:
            optimiser.zero_grad()
            loss(batch, draw_noise(batch, network.dropout_widths)).backward()
            optimiser.step()

    return run


def inference_pass(
    workload: list[list[Protein]], args: argparse.Namespace, variant: Variant
) -> Pass:
    dtype = DTYPES[args.precision]
    if args.device == "cpu":
        # Smaller batches need less padding and stay in the cache.
        size = max(SMALLEST_CPU_BATCH, 4 * args.threads)
        by_length = [sorted(group, key=lambda protein: len(protein.coverage)) for group in workload]
        workload = [group[i : i + size] for group in by_length for i in range(0, len(group), size)]
    batches = [make_batch(proteins, args.device, dtype) for proteins in workload]
    network = Network(args.fold_heads, variant).to(args.device, dtype).eval()
    infer = maybe_compile(
        lambda batch: predict(network, batch), args.device, variant.compiled, freeze=True
    )

    def run() -> None:
        with torch.no_grad():
            for batch in batches:
                infer(batch)

    return run


CASES: dict[str, Callable[[list[list[Protein]], argparse.Namespace, Variant], Pass]] = {
    "train": training_pass,
    "infer": inference_pass,
    "transformer": functools.partial(training_pass, transformer=True),
}
