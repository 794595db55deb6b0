"""What bench/commands.py times, and the arithmetic that each needs."""

from collections.abc import Callable
from dataclasses import dataclass

from made_up import WIDTH, Size


# Operations of the direct algorithms, as seamoon-bench counts them.
def network(size: Size) -> float:
    return size.residues * 2 * (WIDTH * 256 + 15 * 256 * 128 + 31 * 128 * 9)


def encoder(size: Size) -> float:
    blocks, inner = 2, 48  # of seamoon-tiny-models
    return size.residues * 2 * blocks * inner * (6 * WIDTH + 2 * size.length)


def both(size: Size) -> float:
    return network(size) + encoder(size)


def training(size: Size) -> float:
    """An epoch. The first layer needs no data gradient."""
    return 3 * network(size) - size.residues * 2 * WIDTH * 256


def epoch(size: Size) -> float:
    """With its validation, on the same proteins."""
    return training(size) + network(size)


def demo(_: Size) -> float:
    """Twelve epochs, each with 64 proteins to validate on and 64 unseen ones."""
    return 12 * (training(Size(640, 130)) + network(Size(128, 130)))


def fold(size: Size) -> float:
    """Coordinates and distances."""
    return size.residues * size.length * 2 * 2.41e6


def backbone(size: Size) -> float:
    return size.residues * size.length * 2 * 2.11e6


def scan(size: Size) -> float:
    return (19 * size.length + 1) * fold(size)


def by_factor(length: int, segment: int, vectors: int) -> float:
    """Factorises the elastic network's band matrix, and solves for some vectors."""
    unknowns = 3 * length if segment == 1 else 6 * length / segment
    side = (130 * length) ** (1 / 3)  # in angstroms, of the cube that the chain fills
    reach = 16 + 1.8 * (segment - 1)  # the springs', and half a straight segment
    band = unknowns * min(1.0, float(reach / side))
    return band**2 * (unknowns - 2 * band / 3) + vectors * 4 * band * (unknowns - band / 2)


# These two are in fp64, where an operation counts twice.
def orientation(size: Size) -> float:
    segment = 1 if size.length <= 1000 else max(4, size.length // 800 + 1)
    return 2 * size.count * by_factor(size.length, segment, min(240, 3 * size.length))


def normal_modes(size: Size) -> float:
    if size.length <= 500:
        return 2 * size.count * by_factor(size.length, 1, 64)
    steps, springs = 40, 50 * size.length
    guide = by_factor(size.length, max(6, size.length // 600 + 1), 8 * steps)
    return 2 * size.count * (guide + steps * 16 * 21 * springs)


@dataclass(frozen=True)
class Workload:
    name: str
    command: str  # {words} are files and flags of Inputs
    sizes: tuple[Size | None, ...]  # tiny, usual, more records, longer records
    operations: Callable[[Size], float] = lambda _: 0


def around(count: int, length: int) -> tuple[Size, ...]:
    return Size(1, 30), Size(count, length), Size(10 * count, length), Size(count, 10 * length)


SEQUENCES, STRUCTURES, FOLDS = around(50, 300), around(5, 300), around(1, 50)
TABLES = (Size(10, 300), Size(10_000, 300), Size(100_000, 300))
SCANS = (Size(1, 2), Size(1, 6), Size(10, 6), Size(1, 24))
SAMPLES = "-m {weights} -l {names} -p {samples} -o out"
COLLECTIONS = "-p {names} -b {collections} -a {collections} -o out"
WORKLOADS = (
    Workload("--help", "--help", (Size(1, 30),)),
    Workload("completion", "completion", (Size(1, 30),)),
    Workload("doctor", "doctor -d cpu", (Size(1, 30),)),
    Workload("inspect FASTA", "inspect {fasta} --fasta", around(10_000, 300)),
    Workload("inspect CSV", "inspect {sequence_table}/all.csv --fasta", around(10_000, 300)),
    Workload("inspect mmCIF", "inspect {structures} --fasta", SEQUENCES),
    Workload("inspect PDB", "inspect {pdb_structures} --fasta", SEQUENCES),
    Workload("inspect tensors", "inspect {embeddings}/all.safetensors", SEQUENCES),
    Workload("convert", "convert {embeddings}/all.safetensors out.pt", SEQUENCES),
    Workload("convert .pt", "convert {archive}/all.pt out.safetensors", SEQUENCES),
    Workload("download", "download made/up", SEQUENCES[:3]),
    Workload("predict", "predict {fasta} -m {weights} {encoder} -o out", SEQUENCES, both),
    Workload(
        "predict --embeddings",
        "predict {fasta} -m {weights} --embeddings {embeddings} -o out",
        SEQUENCES,
        network,
    ),
    Workload(
        "predict --embeddings HDF5",
        "predict {fasta} -m {weights} --embeddings {hdf5_embeddings}/all.h5 -o out",
        SEQUENCES,
        network,
    ),
    *(
        Workload(
            f"predict {name}",
            f"predict {files} -m {{weights}} {{encoder}} -o out",
            STRUCTURES,
            lambda s: both(s) + orientation(s),
        )
        for name, files in [("mmCIF", "{structures}"), ("PDB", "{pdb_structures}")]
    ),
    Workload(
        "predict --fold",
        "predict {fasta} -m {weights} {encoder} -o out --fold --fold-model {folding}",
        FOLDS[:3],
        lambda s: both(s) + backbone(s),
    ),
    Workload(
        "precompute-from-fasta",
        "precompute-from-fasta -i {fasta} {encoder} -o out",
        SEQUENCES,
        encoder,
    ),
    Workload(
        "precompute-from-pdb",
        "precompute-from-pdb -i {structures} {encoder} -o out",
        SEQUENCES,
        encoder,
    ),
    Workload("precompute-w-gt", f"precompute-w-gt {COLLECTIONS} {{encoder}}", SEQUENCES, encoder),
    Workload("collect", "collect {ensembles} -o out", STRUCTURES),
    Workload("split", "split {statistics}/stats.csv -o out", TABLES),
    Workload("nma", "nma {structures} -o out", STRUCTURES, normal_modes),
    Workload("nma --prefixes", f"nma {COLLECTIONS}", STRUCTURES, normal_modes),
    Workload("train", "train -c {sweep}/paper.json {training}", SEQUENCES, lambda s: 2 * epoch(s)),
    Workload("sweep", "sweep {sweep}/two.json {training}", SEQUENCES, lambda s: 4 * epoch(s)),
    Workload("demo", "demo -o out --precision fp32", (None, Size(640, 130)), demo),
    Workload("infer", f"infer {SAMPLES}", SEQUENCES, network),
    Workload("evaluate", f"evaluate {SAMPLES}", SEQUENCES, network),
    Workload("evaluate -t", f"evaluate -t {SAMPLES}", SEQUENCES, network),
    Workload("report", "report {scores}/a.csv {scores}/b.csv {scores}/c.csv -o out", TABLES),
    Workload("fold", "fold -i {fasta} -m {folding} {encoder} -o out", FOLDS, fold),
    Workload("mutate", "mutate -i {fasta} -m {folding} {encoder} -o out", SCANS, scan),
    Workload(
        "mutate --movie", "mutate -i {fasta} -m {folding} {encoder} -o out --movie", SCANS[:2], scan
    ),
    Workload("serve", "serve -p 0 -m {folding} {encoder}", FOLDS, backbone),
    Workload("seamoon_predict", "{weights}", SEQUENCES, network),
    Workload("seamoon_predict_sequences", "{weights} {encoder}", SEQUENCES, both),
    Workload("seamoon_fold", "{folding} {encoder}", FOLDS, fold),
    Workload("seamoon_train", "{training}", SEQUENCES, lambda s: 2 * epoch(s)),
    Workload("seamoon_orient", "", STRUCTURES, orientation),
    Workload("seamoon_orient_without_torque", "", SEQUENCES),
    Workload("seamoon_score", "", SEQUENCES),
)
