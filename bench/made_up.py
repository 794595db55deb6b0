"""Seeded input files of any size, for bench/commands.py."""

import gzip
import json
import random
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from made_up_chains import LETTERS, MEMBERS, conformations, mmcif, pdb
from numpy.typing import NDArray
from safetensors.numpy import save_file

WIDTH = 1024


@dataclass(frozen=True)
class Size:
    count: int
    length: int

    @property
    def residues(self) -> int:
        return self.count * self.length

    def __str__(self) -> str:
        return f"{self.count}x{self.length}"


def proteins(size: Size) -> Iterator[tuple[str, str]]:
    """Names and sequences."""
    for i in range(size.count):
        yield f"P{i}_P{i}", "".join(random.Random(i).choices(LETTERS, k=size.length))


def embedding(length: int) -> NDArray[np.float16]:
    return np.random.default_rng(0).normal(0, 0.2, (length + 2, WIDTH)).astype(np.float16)


def write_sequences(folder: Path, size: Size) -> None:
    (folder / "all.fasta").write_text("".join(f">{n}\n{s}\n" for n, s in proteins(size)))


def write_sequence_table(folder: Path, size: Size) -> None:
    rows = "".join(f"{name},{sequence}\n" for name, sequence in proteins(size))
    (folder / "all.csv").write_text("name,sequence\n" + rows)


def write_hdf5_embeddings(folder: Path, size: Size) -> None:
    rows = embedding(size.length)
    with h5py.File(folder / "all.h5", "w") as file:
        for name, _ in proteins(size):
            file[name] = rows


def write_embeddings(folder: Path, size: Size) -> None:
    rows = embedding(size.length)
    save_file({name: rows for name, _ in proteins(size)}, folder / "all.safetensors")


def write_structures(folder: Path, size: Size) -> None:
    for i, (name, sequence) in enumerate(proteins(size)):
        (folder / f"{name}.cif").write_text(mmcif(name, sequence, conformations(size.length, i)[0]))


def write_pdb_structures(folder: Path, size: Size) -> None:
    for i, (name, sequence) in enumerate(proteins(size)):
        (folder / f"{name}.pdb").write_text(pdb(sequence, conformations(size.length, i)[0]))


def write_ensembles(folder: Path, size: Size) -> None:
    for i, (_, sequence) in enumerate(proteins(size)):
        for member, chain in enumerate(conformations(size.length, i)):
            text = mmcif(f"P{i}M{member}", sequence, chain)
            (folder / f"P{i}M{member}.cif.gz").write_bytes(gzip.compress(text.encode(), 1))


def write_collections(folder: Path, size: Size) -> None:
    shape = np.array([MEMBERS, size.length, 3], np.int64)
    for i, (name, sequence) in enumerate(proteins(size)):
        positions = conformations(size.length, i).tobytes()
        mask = b"\1" * MEMBERS * size.length
        alignment = "".join(f">M{member}\n{sequence}\n" for member in range(MEMBERS))
        (folder / f"{name}_raw_coords_ca.bin").write_bytes(shape.tobytes() + positions)
        (folder / f"{name}_raw_coords_ca_mask.bin").write_bytes(shape[:2].tobytes() + mask)
        (folder / f"{name}_aln.fa").write_text(alignment)
    (folder / "names.txt").write_text("".join(f"{name}\n" for name, _ in proteins(size)))


def write_statistics(folder: Path, size: Size) -> None:
    draw = random.Random(0).uniform
    rows = (f"P{i}_P{i},8,{size.length},{draw(2, 9):.3f},0.9,0.5\n" for i in range(size.count))
    header = "name_file,nb_members,ref_len,rmsd_max,ref_%var_1st,ref_col_1st\n"
    (folder / "stats.csv").write_text(header + "".join(rows))


def write_scores(folder: Path, size: Size) -> None:
    """Of three methods."""
    draw = random.Random(0).uniform
    for method in "abc":
        rows = (f"P{i},{k},{k},{draw(0.2, 1):.6f}\n" for i in range(size.count) for k in (1, 2, 3))
        (folder / f"{method}.csv").write_text("prot,pred,gt,err\n" + "".join(rows))


def write_sweep(folder: Path, _: Size) -> None:
    """Of two runs."""
    (folder / "paper.json").write_text("{}")
    (folder / "two.json").write_text(
        json.dumps({"configurations": ["paper.json"], "seeds": [1, 2]})
    )


def made(root: Path, write: Callable[[Path, Size], None], size: Size) -> Path:
    """The folder that `write` fills, once for each size."""
    folder = root / f"{write.__name__.removeprefix('write_')}-{size}"
    if not folder.exists():
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        write(unfinished, size)
        unfinished.rename(folder)
    return folder
