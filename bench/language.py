#!/usr/bin/env python3
"""Holds the language models to `transformers`: their values, and their speed.

prove [FOLDER]       that model; or trained ones from huggingface.co, and seeded ones at true widths
maps                 the attention maps that EMBER3D reads: t5-small's, and 768 seeded ones
race FOLDER          time both in turn, on the lengths of `seamoon-bench language`
golden FOLDER        the values that tests/seamoon/language/encoder_test.cpp records
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from torch import Tensor, nn

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}
LETTERS = "ACDEFGHIKLMNPQRSTVWY"
PROST_T5_TOKENS = 150
TOLERANCE = 1e-4
ESM2 = "facebook/esm2_t6_8M_UR50D"


def tokens_of(sequence: str, model: nn.Module) -> list[int]:
    if model.config.model_type == "esm":
        return [0, *(4 + "LAGVSERTIDPKQNFYMHWC".index(letter) for letter in sequence), 2]
    return [149, *(3 + "ALGVSREDTIPKFQNYMHWC".index(letter) for letter in sequence), 1]


def seeded_sequences(lengths: list[int]) -> list[str]:
    return ["".join(random.Random(length).choices(LETTERS, k=length)) for length in lengths]


def load(folder: Path, precision: str = "fp32", attention: str | None = None) -> nn.Module:
    options = {"dtype": DTYPES[precision], "attn_implementation": attention}
    if json.loads((folder / "config.json").read_text())["model_type"] == "esm":
        return transformers.EsmModel.from_pretrained(folder, add_pooling_layer=False, **options)
    return transformers.T5EncoderModel.from_pretrained(folder, **options)


def embed(model: nn.Module, sequence: str) -> Tensor:
    tokens = torch.tensor([tokens_of(sequence, model)], device=model.device)
    return model(input_ids=tokens, attention_mask=torch.ones_like(tokens)).last_hidden_state[0]


def attention_maps(model: nn.Module, sequence: str) -> Tensor:
    """[layers * heads, tokens, tokens], of the sequence without a start token."""
    tokens = torch.tensor([tokens_of(sequence, model)[1:]])
    return torch.cat(model(input_ids=tokens, output_attentions=True).attentions).flatten(0, 1)


def models_to_prove(scratch: Path) -> Iterator[tuple[str, Path]]:
    yield ESM2, Path(snapshot_download(ESM2, allow_patterns=["config.json", "model.safetensors"]))

    # Only the token table is cut, to ProstT5's size. The decoder stays in the files.
    small = transformers.T5ForConditionalGeneration.from_pretrained("google-t5/t5-small")
    small.resize_token_embeddings(PROST_T5_TOKENS)
    small.save_pretrained(scratch / "shards", max_shard_size="40MB")
    yield "google-t5/t5-small, sharded safetensors", scratch / "shards"
    small.config.save_pretrained(scratch / "bin")
    torch.save(small.half().state_dict(), scratch / "bin/pytorch_model.bin")
    yield "google-t5/t5-small, fp16 pytorch_model.bin", scratch / "bin"

    torch.manual_seed(1)
    t5 = transformers.T5Config(
        vocab_size=PROST_T5_TOKENS, num_layers=2, d_model=1024, num_heads=32, d_kv=128, d_ff=16384
    )
    esm = transformers.EsmConfig.from_pretrained(
        ESM2, num_hidden_layers=2, hidden_size=1280, intermediate_size=5120
    )
    for name, model in (
        ("seeded, 2 blocks of ProstT5", transformers.T5EncoderModel(t5)),
        ("seeded, 2 blocks of ESM-2 650M", transformers.EsmModel(esm, add_pooling_layer=False)),
    ):
        for key, parameter in model.named_parameters():
            if parameter.dim() == 1 or "relative_attention_bias" in key:  # they start too plain
                parameter += 0.2 * torch.randn_like(parameter)
        model.save_pretrained(scratch / model.config.model_type)
        yield name, scratch / model.config.model_type


def run_ours(
    folder: Path, precision: str, sequences: list[str], options: argparse.Namespace
) -> tuple[Tensor, dict[str, float]]:
    """All the sequences' rows, and the program's figures."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out.safetensors"
        command = [options.program, folder, options.device, precision, str(options.threads), out]
        figures = json.loads(subprocess.check_output([*command, *sequences]))
        results = load_file(out)
        return torch.cat([results[str(i)] for i in range(len(sequences))]), figures


def prove(options: argparse.Namespace) -> bool:
    sequences = seeded_sequences([1, 63, 330])
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        given = [(options.folder.name, options.folder)] if options.folder else []
        for name, folder in given or models_to_prove(Path(scratch)):
            model = load(folder)
            want = torch.cat([embed(model, sequence) for sequence in sequences])
            for precision in DTYPES:
                gap = run_ours(folder, precision, sequences, options)[0] - want
                worst, relative = float(gap.abs().max()), float(gap.norm() / want.norm())
                passed &= precision != "fp32" or worst <= TOLERANCE
                print(f"{name:45} {precision}  worst {worst:.1e}  relative {relative:.1e}")
    return passed


def prove_maps(options: argparse.Namespace) -> bool:
    os.environ["SEAMOON_MAPS"] = "1"
    sequences = seeded_sequences([2, 140])
    small = transformers.T5EncoderModel.from_pretrained("google-t5/t5-small")
    small.resize_token_embeddings(PROST_T5_TOKENS)
    torch.manual_seed(1)
    deep = transformers.T5Config(
        vocab_size=PROST_T5_TOKENS, num_layers=24, d_model=64, num_heads=32, d_kv=128, d_ff=256
    )
    passed = True
    for name, made in (
        ("google-t5/t5-small", small),
        ("seeded", transformers.T5EncoderModel(deep)),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            made.save_pretrained(scratch)
            model = load(Path(scratch), attention="eager")
            maps = [attention_maps(model, sequence) for sequence in sequences]
            want = torch.cat([one.flatten() for one in maps])
            for precision in DTYPES:
                gap = run_ours(Path(scratch), precision, sequences, options)[0] - want
                worst, relative = float(gap.abs().max()), float(gap.norm() / want.norm())
                passed &= precision != "fp32" or worst <= TOLERANCE
                print(
                    f"{name}, {len(maps[0])} maps, {precision}: worst {worst:.1e}, {relative=:.1e}"
                )
    return passed


def race(folder: Path, options: argparse.Namespace) -> None:
    """`transformers` takes one protein at a time, which wastes nothing on padding."""
    model = load(folder, options.precision, options.attention).to(options.device)
    sequences = seeded_sequences(options.lengths)
    if options.compile:
        model = torch.compile(model, dynamic=True)
    for sequence in sequences if options.compile else sequences[:1]:
        embed(model, sequence).cpu()
    ours, theirs = [], []
    for _ in range(options.repeats):
        ours.append(run_ours(folder, options.precision, sequences, options)[1])
        wall, busy = time.perf_counter(), time.process_time()
        for sequence in sequences:
            embed(model, sequence).cpu()
        theirs.append({"wall": time.perf_counter() - wall, "processor": time.process_time() - busy})
    for clock in ("wall", "processor"):
        our, their = (statistics.median(run[clock] for run in runs) for runs in (ours, theirs))
        print(f"{clock:9} seamoon {our:.2f} s, transformers {their:.2f} s: {their / our:.2f}x")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["prove", "maps", "race", "golden"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--program", type=Path, default=Path("build/bin/seamoon-embed"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--precision", choices=DTYPES, default="bf16")
    parser.add_argument("--attention", choices=["eager", "sdpa"])
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--lengths", type=int, nargs="+", default=[98, 190, 303, 501])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if options.task in ("prove", "maps"):
        return 0 if (prove if options.task == "prove" else prove_maps)(options) else 1
    if options.folder is None:
        parser.error(f"{options.task} needs a model's folder")
    if options.task == "race":
        race(options.folder, options)
    else:
        rows = embed(load(options.folder), "PRTEINWAY")
        print(", ".join(f"{value:.7f}F" for value in (rows[0, 0], rows[5, 7], rows[-1, -1])))
        model = load(options.folder, attention="eager")
        if model.config.model_type == "t5":
            maps = attention_maps(model, "PRTEINWAY").flatten().double()
            mixed = maps @ torch.arange(len(maps), dtype=torch.float64).sin()
            print(", ".join(f"{value:.7f}F" for value in (maps[1], maps[-12], mixed)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
