"""Seeded chains of any length, and their files."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

LETTERS = "ARNDCQEGHILKMFPSTWYV"
RESIDUES = "ALAARGASNASPCYSGLNGLUGLYHISILELEULYSMETPHEPROSERTHRTRPTYRVAL"
ATOMS = {"N": (-1.2, 0.6, 0), "CA": (0, 0, 0), "C": (1.2, 0.7, 0), "O": (1.3, 1.9, 0.2)}
ATOM_SITE = "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id \
label_seq_id Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv auth_seq_id auth_asym_id"
MEMBERS = 8  # conformations of each protein

Points: TypeAlias = NDArray[np.float64]


def conformations(length: int, seed: int) -> Points:
    """[MEMBERS, length, 3]: a chain that winds through a cube at a protein's density, and bends."""
    generator = np.random.default_rng(seed)
    rows = round(length ** (1 / 3) * 0.86)
    along = -(-length // rows**2)
    row, x = np.divmod(np.arange(length), along)
    z, y = np.divmod(row, rows)
    cells = np.stack([np.where(row % 2, along - 1 - x, x), np.where(z % 2, rows - 1 - y, y), z], 1)
    chain = cells * [3.6, 6.0, 6.0] + generator.normal(0, 0.4, (length, 3))
    waves = np.sin(np.outer(np.arange(1, 6), np.linspace(0, np.pi, length)))
    return chain + np.einsum("mka,kl->mla", generator.normal(0, 1, (MEMBERS, 5, 3)), waves)


def atoms(sequence: str, chain: Points) -> Iterator[tuple[int, str, str, float, float, float]]:
    for number, (letter, (x, y, z)) in enumerate(zip(sequence, chain.tolist(), strict=True), 1):
        residue = RESIDUES[3 * LETTERS.index(letter) :][:3]
        for atom, (dx, dy, dz) in ATOMS.items():
            yield number, residue, atom, x + dx, y + dy, z + dz


def mmcif(name: str, sequence: str, chain: Points) -> str:
    lines = [f"data_{name}", "loop_", *(f"_atom_site.{tag}" for tag in ATOM_SITE.split())]
    lines += (
        f"ATOM {serial} {atom[0]} {atom} . {residue} A {n} {x:.3f} {y:.3f} {z:.3f} 1 20 {n} A"
        for serial, (n, residue, atom, x, y, z) in enumerate(atoms(sequence, chain), 1)
    )
    return "\n".join(lines) + "\n"


def pdb(sequence: str, chain: Points) -> str:
    return "".join(
        f"ATOM  {serial:5}  {atom:3} {residue} A{n:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00 20.00"
        f"{atom[0]:>12}\n"
        for serial, (n, residue, atom, x, y, z) in enumerate(atoms(sequence, chain), 1)
    )
