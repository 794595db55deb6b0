"""Runs programs for bench/commands.py, and makes their inputs."""

import os
import resource
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import made_up
from command_list import COLLECTIONS
from made_up import Size

Words = Sequence[str | Path]

EXTERNAL_PROGRAMS = ("mmseqs", "mafft", "ffmpeg")


@dataclass
class Cost:
    seconds: float  # of the processor
    megabytes: float


def megabytes_of(field: str, process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text().split()
    return int(status[status.index(f"{field}:") + 1]) * 1024 / 1e6


def processor_seconds(who: int) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


class Machine:
    """Runs programs in a folder that it empties for each measurement."""

    def __init__(self, build: Path, root: Path) -> None:
        self.build, self.root, self.folder = build, root, root / "run"
        self.program = build / "bin/seamoon"
        self.external_times = root / "external.txt"
        wrappers = root / "wrappers"
        wrappers.mkdir(exist_ok=True)
        for name in EXTERNAL_PROGRAMS:
            timed = ["/usr/bin/time", "-aqf", "%U %S", "-o", str(self.external_times)]
            line = shlex.join([*timed, shutil.which(name) or f"/usr/bin/{name}"])
            (wrappers / name).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
            (wrappers / name).chmod(0o755)
        self.environment = {
            "PATH": f"{wrappers}:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "OMP_NUM_THREADS": "1",
            "SEAMOON_OFFLINE": "1",
        }
        self.clear()
        subprocess.run([build / "bin/seamoon-tiny-models", root], check=True)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self.external_times.write_text("")

    def run(self, words: Words, environment: dict[str, str] | None = None) -> Cost:
        # A child of this process would report this process's memory, if that is more.
        before = processor_seconds(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", *words],
            cwd=self.folder,
            env=self.environment | (environment or {}),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        if done.returncode != 0:
            sys.exit(f"{shlex.join(map(str, words))} failed:\n{done.stderr}")
        seconds = processor_seconds(resource.RUSAGE_CHILDREN) - before
        return Cost(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6)

    def plain_traffic(self, inputs: Sequence[Path]) -> float:
        """Seconds to read the inputs, and to copy what the last command wrote."""
        copy = self.root / "copy"
        script = 'cp -r --reflink=never . "$0" && find "$@" -type f -exec cat {} +'
        seconds = self.run(["sh", "-c", script, copy, "/dev/null", *inputs]).seconds
        shutil.rmtree(copy)
        return seconds


class Inputs:
    """Makes the files that a command names, and notes them."""

    def __init__(self, machine: Machine, size: Size) -> None:
        self.machine, self.size = machine, size
        self.read: list[Path] = []

    def file(self, kind: str) -> Path:
        if kind == "fasta":
            return self.file("sequences") / "all.fasta"
        if kind == "names":
            return self.file("collections") / "names.txt"
        if kind == "weights":
            tiny = Inputs(self.machine, Size(1, 30))
            return made_up.made(self.machine.root, tiny.write_run, tiny.size) / "best.safetensors"
        write = getattr(self, f"write_{kind}", None) or getattr(made_up, f"write_{kind}")
        return made_up.made(self.machine.root, write, self.size)

    def make(self, command: str, folder: Path) -> None:
        words = Inputs(self.machine, self.size).words(command)
        self.machine.clear()
        self.machine.run([self.machine.program, *words])
        (self.machine.folder / "out").rename(folder)

    def write_samples(self, folder: Path, _: Size) -> None:
        self.make(f"precompute-w-gt {COLLECTIONS} {{encoder}}", folder)

    def write_archive(self, folder: Path, _: Size) -> None:
        self.make("convert {embeddings}/all.safetensors out/all.pt", folder)

    def write_run(self, folder: Path, _: Size) -> None:
        self.make("train -c {sweep}/paper.json {training}", folder)

    def __getitem__(self, word: str) -> str:
        root = shlex.quote(str(self.machine.root))
        match word:
            case "encoder":
                return f"--encoder {root}/encoder"
            case "folding":
                return f"{root}/ember3d.safetensors"
            case "training":
                return (
                    "-o out --precision fp32 --set Training_Configuration.nb_epochs=2 "
                    "--set Data.precomputed_path={samples} --set Data.training_split_path={names} "
                    "--set Data.validation_split_path={names}"
                ).format_map(self)
        path = self.file(word)
        if path not in self.read:
            self.read.append(path)
        return shlex.quote(str(path))

    def words(self, command: str) -> list[str]:
        return shlex.split(command.format_map(self))
