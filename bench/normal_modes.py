#!/usr/bin/env python3
"""Times `seamoon nma` beside ProDy, at ProDy's defaults and on one thread, and prints a table."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import prody
from made_up_chains import conformations, pdb

MODES, RUNS = 3, 3
AS_PRODY = ("--springs", "uniform", "--cutoff", "15", "--ends", "free")


def time_seamoon(program: Path, structure: Path, folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([program, "nma", structure, "-o", folder, "--quiet", *AS_PRODY], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def first_chain(program: Path, structure: Path, file: Path) -> None:
    """A trajectory's first frame has just the atoms that the network does."""
    time_seamoon(program, structure, file.parent / "all")
    trajectory = min((file.parent / "all").glob("*_mode_0.pdb")).read_text()
    file.write_text(trajectory[: trajectory.index("ENDMDL")] + "ENDMDL\n")


def row_for(program: Path, title: str, structure: Path) -> str:
    """Each time is the quickest of a few."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "chain.pdb"
        first_chain(program, structure, file)
        chain = prody.parsePDB(str(file))
        ours = min(time_seamoon(program, file, file.parent / str(run)) for run in range(RUNS))
        results = file.parent / "0"
        values = np.loadtxt(results / "eigenvalues.csv", delimiter=",", skiprows=1, usecols=2)
        modes = np.stack([np.loadtxt(f).ravel() for f in sorted(results.glob("*_mode_?.txt"))])
    network, theirs = prody.ANM(), []
    for _ in range(RUNS):
        start = time.process_time()
        network.buildHessian(chain)
        network.calcModes(MODES)
        theirs.append(time.process_time() - start)
    cosines = np.sum(modes * network.getEigvecs().T, 1) / np.linalg.norm(modes, axis=1)
    if not np.allclose([values / network.getEigvals(), abs(cosines)], 1, rtol=0, atol=1e-7):
        raise SystemExit(f"{title}: the modes differ from ProDy's")
    times = f"{ours * 1e3:,.0f} ms | {min(theirs) * 1e3:,.0f} ms"
    return f"| {title} | {len(chain):,} | {times} | {min(theirs) / ours:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", nargs="*", type=Path, help="besides made-up ones")
    parser.add_argument("--build", type=Path, default=Path("build"))
    flags = parser.parse_args()
    program = flags.build / "bin/seamoon"
    prody.LOGGER.verbosity = "none"
    print("| Structure | Residues | seamoon | ProDy | Ratio |\n| --- | ---: | ---: | ---: | ---: |")
    for structure in flags.structures:
        print(row_for(program, structure.name.split(".")[0].upper(), structure), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for length in (300, 1000):
            cube = Path(scratch) / "cube.pdb"
            cube.write_text(pdb("A" * length, conformations(length, 0)[0]))
            print(row_for(program, "A solid cube", cube), flush=True)


if __name__ == "__main__":
    main()
