#!/usr/bin/env python3
"""Runs seamoon-bench and the PyTorch peer back to back, and prints their rates as a table."""

import argparse
import itertools
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEER = Path(__file__).with_name("peer.py")
WORK = {"train": "training", "infer": "inference"}
PRECISIONS = ("fp32", "bf16")


@dataclass
class InstructionSet:
    """What each party calls it."""

    cpu_flag: str
    aten: str  # Inductor's vector code follows this too.
    onednn: str
    mkl: str  # May be ignored on AMD processors; MKL gets only the loss's and the fold's products.
    compiler: str  # For the loops that Inductor leaves to the compiler.


INSTRUCTION_SETS = {
    "avx512_bf16": InstructionSet(
        "avx512_bf16", "avx512", "AVX512_CORE_BF16", "AVX512_E3", "native"
    ),
    "avx512": InstructionSet("avx512f", "avx512", "AVX512_CORE", "AVX512", "x86-64-v4"),
    "avx2": InstructionSet("avx2", "avx2", "AVX2", "AVX2", "x86-64-v3"),
}


@dataclass
class Row:
    case: str
    precision: str
    threads: int
    ours: float  # Residues a second.
    our_spread: float
    peer: float
    peer_spread: float
    peer_variant: str
    ratio: float


def cpu_flags() -> set[str]:
    return set(Path("/proc/cpuinfo").read_text().split())


def has_bf16(args: argparse.Namespace) -> bool:
    if args.device == "cuda":
        return True
    if args.isa:
        return "bf16" in args.isa
    return not cpu_flags().isdisjoint({"avx512_bf16", "bf16"})  # x86, Arm


def our_environment(isa: str | None) -> dict[str, str]:
    environment = {key: value for key, value in os.environ.items() if key != "SEAMOON_ISA"}
    return environment | ({"SEAMOON_ISA": isa} if isa else {})


def peer_environment(isa: str | None) -> dict[str, str]:
    # These hold OpenBLAS to another processor's kernels.
    handicaps = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {key: value for key, value in os.environ.items() if key not in handicaps}
    # By default glibc returns large blocks to the kernel, and every step faults them in again.
    environment.setdefault(
        "GLIBC_TUNABLES",
        f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={1 << 36}:glibc.malloc.hugetlb=1",
    )
    if isa:
        names = INSTRUCTION_SETS[isa]
        environment |= {
            "ATEN_CPU_CAPABILITY": names.aten,
            "ONEDNN_MAX_CPU_ISA": names.onednn,
            "MKL_ENABLE_INSTRUCTIONS": names.mkl,
            "TORCHINDUCTOR_CPP_MARCH": names.compiler,
        }
    return environment


def run(command: Sequence[object], environment: dict[str, str]) -> None:
    words = [str(word) for word in command]
    print(shlex.join(words), file=sys.stderr, flush=True)
    subprocess.run(words, env=environment, stdout=sys.stderr, check=True)


def read_report(command: Sequence[object], environment: dict[str, str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        run([*command, "--json", path], environment)
        report: dict[str, Any] = json.loads(path.read_text())
    return report


def find_result(report: dict[str, Any], case: str, precision: str) -> dict[str, Any]:
    results: list[dict[str, Any]] = report["results"]
    for result in results:
        if (result["case"], result["precision"]) == (case, precision):
            return result
    sys.exit(f"error: the report has no {precision} result for {case}")


def compare(args: argparse.Namespace, workload: Path) -> tuple[dict[str, Any], list[Row]]:
    """Returns what was compared, and the rows."""
    our_variables, peer_variables = our_environment(args.isa), peer_environment(args.isa)
    run([args.bench, "--write-workload", workload], our_variables)
    our_command = [args.bench, *WORK, "-d", args.device]
    peer_command = [sys.executable, PEER, "--workload", workload, "--device", args.device]
    peer_command += ["--compile", args.compile, *(["--fold-heads"] if args.fold_heads else [])]

    rows = []
    for precision, threads in itertools.product(args.precisions, args.threads):
        settings = ["--threads", threads, "--precision", precision, "--seconds", args.seconds]
        our_report = read_report([*our_command, *settings], our_variables)
        peer_report = read_report([*peer_command, *settings], peer_variables)
        for case in WORK:
            ours = find_result(our_report, case, precision)
            peer = find_result(peer_report, case, precision)
            our_rate, peer_rate = ours["residues_per_second"], peer["residues_per_second"]
            rows.append(
                Row(
                    case,
                    precision,
                    threads,
                    ours=our_rate,
                    our_spread=ours["spread"],
                    peer=peer_rate,
                    peer_spread=peer["spread"],
                    peer_variant=peer["variant"],
                    ratio=our_rate / peer_rate,
                )
            )
    setup = {
        "device": our_report["device"],
        "isa": args.isa,
        "pytorch": peer_report["version"],
        "peer_folds_heads": args.fold_heads,
    }
    return setup, sorted(rows, key=lambda row: list(WORK).index(row.case))


def print_table(setup: dict[str, Any], rows: Sequence[Row]) -> None:
    def rate(value: float, spread: float) -> str:
        return f"{value / 1000:,.1f} k ({spread:.0%})"

    limit = f", limited to {setup['isa']}" if setup["isa"] else ""
    folding = " with the heads folded" if setup["peer_folds_heads"] else ""
    print(f"{setup['device']}{limit}; the peer is PyTorch {setup['pytorch']}{folding}.")
    print("Residues a second: the median, and the interquartile range as a share of it.\n")
    print("| Work | Precision | Threads | Ours | Peer | Ratio |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    for row in rows:
        ours, peer = rate(row.ours, row.our_spread), rate(row.peer, row.peer_spread)
        ratio = f"{row.ratio:.2f}\N{MULTIPLICATION SIGN}"
        print(f"| {WORK[row.case]} | {row.precision} | {row.threads} | {ours} | {peer} | {ratio} |")


def thread_counts(text: str) -> list[int]:
    counts = [int(word) for word in text.split(",")]
    if min(counts) < 1:
        raise argparse.ArgumentTypeError("a thread count must be at least 1")
    return counts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default="build/bin/seamoon-bench")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument(
        "--threads", type=thread_counts, metavar="1,N", help="default: one, and on the CPU also all"
    )
    parser.add_argument(
        "--precisions", type=lambda text: text.split(","), default="fp32,bf16", metavar="fp32,bf16"
    )
    parser.add_argument("--isa", choices=INSTRUCTION_SETS, help="limit both sides to this")
    parser.add_argument("--seconds", type=float, default=3, help="for each measurement")
    parser.add_argument("--fold-heads", action="store_true", help="the peer folds its heads too")
    parser.add_argument(
        "--compile",
        choices=("auto", "on", "off"),
        default="auto",
        help="the peer's torch.compile; auto times both and reports the faster",
    )
    parser.add_argument("--json", type=Path, metavar="FILE")
    args = parser.parse_args()

    if not args.bench.is_file():
        parser.error(f"{args.bench} does not exist: build it, or name it with --bench")
    args.bench = args.bench.absolute()
    if not set(args.precisions) <= set(PRECISIONS):
        parser.error(f"--precisions takes {', '.join(PRECISIONS)}")
    if args.isa and INSTRUCTION_SETS[args.isa].cpu_flag not in cpu_flags():
        parser.error(f"this processor lacks {args.isa}")
    if "bf16" in args.precisions and not has_bf16(args):
        print("Skipping bf16: the instruction set lacks it.", file=sys.stderr)
        args.precisions = [precision for precision in args.precisions if precision != "bf16"]
        if not args.precisions:
            parser.error("no precision is left to compare")
    if not args.threads:
        args.threads = sorted({1, len(os.sched_getaffinity(0))}) if args.device == "cpu" else [1]
    return args


def main() -> None:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as folder:
            setup, rows = compare(args, Path(folder, "workload.json"))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    print_table(setup, rows)
    if args.json:
        report = setup | {"results": [vars(row) for row in rows]}
        args.json.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
