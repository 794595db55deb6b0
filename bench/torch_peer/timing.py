"""Times each variant of a case, and keeps the fastest."""

import argparse
import json
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import torch

from torch_peer.batches import CHANNELS, MOTIONS, Protein
from torch_peer.convolutions import COMPILED, EAGER, EAGER_BY_TAP, Variant
from torch_peer.passes import CASES, Pass


def as_cuda_graph(run: Pass) -> Pass:
    """Captures a whole pass, so that it costs one launch."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):  # Compiling and cuDNN's search cannot be captured.
            run()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        run()
    replay: Pass = graph.replay
    return replay


def time_passes(run: Pass, device: str, seconds: float) -> list[float]:
    def timed() -> float:
        start = time.perf_counter()
        run()
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    for _ in range(2):  # Compiles, then lets the allocator settle.
        timed()
    durations: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(durations) < 3 or time.perf_counter() < deadline:
        durations.append(timed())
    return durations


@dataclass
class Result:
    case: str
    precision: str
    threads: int
    residues_per_second: float
    spread: float  # The interquartile range over the median.
    variant: str


def measure(
    case: str, workload: list[list[Protein]], args: argparse.Namespace, variant: Variant
) -> Result:
    name = variant.name
    run = CASES[case](workload, args, variant)
    timed = run  # A graph does not keep its tensors alive: `run` does.
    if args.device == "cuda" and args.cuda_graphs:
        timed = as_cuda_graph(run)
        name += ", CUDA graph"
    residues = sum(len(protein.coverage) for proteins in workload for protein in proteins)
    rates = [residues / duration for duration in time_passes(timed, args.device, args.seconds)]
    lower, median, upper = statistics.quantiles(rates, method="inclusive")
    spread = (upper - lower) / median
    print(f"{case} {args.precision}, {name}: {median:,.0f} residues/s, spread {spread:.1%}")
    return Result(case, args.precision, args.threads, median, spread, name)


def random_workload(path: Path) -> list[list[Protein]]:
    def protein(length: int) -> Protein:
        motions = torch.randn(length, MOTIONS * 3) / 3**0.5
        return Protein(torch.randn(length + 2, CHANNELS[0]), motions, 1 - torch.rand(length) / 2)

    torch.manual_seed(0)
    batches = json.loads(path.read_text())["batches"]
    return [[protein(length) for length in lengths] for lengths in batches]


def variants(case: str, args: argparse.Namespace) -> list[Variant]:
    """Which is fastest depends on the processor and the thread count, so all are timed."""
    eager = [EAGER, EAGER_BY_TAP] if (case, args.device) == ("train", "cpu") else [EAGER]
    return {"auto": [*eager, COMPILED], "off": eager, "on": [COMPILED]}[args.compile]


def benchmark(args: argparse.Namespace) -> None:
    workload = random_workload(args.workload)
    results = [
        max(
            (measure(case, workload, args, variant) for variant in variants(case, args)),
            key=lambda result: result.residues_per_second,
        )
        for case in args.cases
    ]
    if args.json:
        report = {"version": torch.__version__, "results": [vars(result) for result in results]}
        args.json.write_text(json.dumps(report, indent=2) + "\n")
