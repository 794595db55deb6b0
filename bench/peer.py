#!/usr/bin/env python3
"""Times SeaMoon's network and default loss on stock PyTorch, tuned as far as it goes.

Run it through compare.py, which also gives it suitable allocator settings.
"""

import argparse
import sys
from pathlib import Path

import torch
from torch_peer.batches import DTYPES
from torch_peer.checks import check
from torch_peer.passes import CASES
from torch_peer.timing import benchmark


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--workload", type=Path, help="from seamoon-bench --write-workload")
    task.add_argument("--check", type=Path, metavar="SHARED_DIR", help="verify instead of timing")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--precision", choices=DTYPES, default="fp32")
    parser.add_argument("--cases", type=lambda text: text.split(","), default="train,infer")
    parser.add_argument("--seconds", type=float, default=3, help="for each case and variant")
    parser.add_argument(
        "--compile",
        choices=("auto", "on", "off"),
        default="auto",
        help="auto times both and reports the faster",
    )
    parser.add_argument("--cuda-graphs", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument(
        "--fold-heads", action="store_true", help="multiply the last layer and the heads first"
    )
    parser.add_argument("--json", type=Path, metavar="FILE")
    args = parser.parse_args()
    if not set(args.cases) <= CASES.keys():
        parser.error(f"--cases takes {', '.join(CASES)}")
    if args.threads < 1:
        parser.error("--threads must be at least 1")
    if not (path := args.workload or args.check).exists():
        parser.error(f"{path} does not exist")
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA device")
    return args


def main() -> int:
    args = parse_arguments()
    torch.set_flush_denormal(True)  # Before any worker thread starts, so that all inherit it.
    torch.set_num_threads(args.threads)
    torch.backends.cudnn.benchmark = True
    # TF32, cuDNN's default, does not have fp32's accuracy.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    if args.check:
        return 0 if check(args) else 1
    benchmark(args)
    return 0


if __name__ == "__main__":
    sys.exit(main())
