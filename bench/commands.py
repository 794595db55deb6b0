#!/usr/bin/env python3
"""Times every command and the library on inputs of growing size, and prints a table."""

import argparse
import contextlib
import functools
import hashlib
import http.server
import os
import re
import resource
import subprocess
import tempfile
import threading
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import made_up
from command_list import WORKLOADS, Workload
from command_runner import Cost, Inputs, Machine, Words, megabytes_of, processor_seconds
from library_calls import time_calls
from made_up import Size

TITLES = ("Tiny", "Usual", "More records", "Longer records")


@contextlib.contextmanager
def stand_in_hub(files: dict[str, bytes]) -> Iterator[str]:
    """Serves these files of any repository on the loopback interface, and gives its address."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self) -> None:
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(files[Path(self.path).name])))
            self.send_header("ETag", digests[Path(self.path).name])
            self.end_headers()

        def do_GET(self) -> None:
            self.do_HEAD()
            self.wfile.write(files[Path(self.path).name])

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def time_download(machine: Machine, words: Words, inputs: Inputs) -> Cost:
    inputs.read.append(weights := inputs.file("embeddings") / "all.safetensors")
    with stand_in_hub({"config.json": b"{}", "model.safetensors": weights.read_bytes()}) as address:
        online = {"HF_ENDPOINT": address, "SEAMOON_ENDPOINT": address, "SEAMOON_OFFLINE": "0"}
        return machine.run([machine.program, *words], online)


def time_server(machine: Machine, words: Words, inputs: Inputs) -> Cost:
    """From its start, through a request for each protein, to its end."""
    before = processor_seconds(resource.RUSAGE_CHILDREN)
    command = [machine.program, *words, "--quiet"]
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, env=machine.environment, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().decode().strip()
            for _, sequence in made_up.proteins(inputs.size):
                assert client.open(f"{address}?{sequence}").read().count(b" CA ") == len(sequence)
            megabytes = megabytes_of("VmHWM", server.pid)
        finally:
            server.terminate()
    return Cost(processor_seconds(resource.RUSAGE_CHILDREN) - before, megabytes)


def time_command(machine: Machine, words: Words, _: Inputs) -> Cost:
    return machine.run([machine.program, *words])


def measure(machine: Machine, workload: Workload, size: Size, peak: float) -> str:
    """The quickest of up to three runs within a second, and its ratio to the floor."""
    inputs = Inputs(machine, size)
    words = inputs.words(workload.command)
    is_call = workload.name.startswith("seamoon_")
    timer: Callable[[Machine, Words, Inputs], Cost] = time_command
    if is_call:
        timer = functools.partial(time_calls, workload.name)
    timer = {"download": time_download, "serve": time_server}.get(workload.name, timer)
    costs: list[Cost] = []
    while len(costs) < 3 and sum(cost.seconds for cost in costs) < 1:
        machine.clear()
        costs.append(timer(machine, words, inputs))
    cost = min(costs, key=lambda cost: cost.seconds)
    floor = workload.operations(size) / peak
    text = f"{cost.seconds * 1e3:,.{int(cost.seconds < 0.002)}f} ms, {cost.megabytes:,.0f} MB"
    if not is_call:
        floor += sum(map(float, machine.external_times.read_text().split()))
        floor += min(machine.plain_traffic(inputs.read) for _ in costs)
    return f"{text} ({cost.seconds / floor:.1f})" if floor else text


def table_row(cells: Sequence[object]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


def name_cell(name: str) -> str:
    """What is typed is code, and a kind of input is not."""
    typed, kind = re.subn(r" (FASTA|CSV|mmCIF|PDB|HDF5|tensors|\.pt)$", "", name)
    return f"`{typed}`, {name.split()[-1]}" if kind else f"`{name}`"


def replace_row(page: Path, row: str) -> None:
    """The first with the same first cell."""
    lines = page.read_text().split("\n")
    start = row[: row.index(" |") + 2]
    lines[next(n for n, line in enumerate(lines) if line.startswith(start))] = row
    page.write_text("\n".join(lines))


def parse_size(text: str) -> Size:
    return Size(*map(int, text.split("x")))


def main() -> None:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Workloads: {', '.join(names)}")
    parser.add_argument("workloads", nargs="*", default=names, help="by default all")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--sizes", type=parse_size, nargs="+", metavar="COUNTxLENGTH")
    parser.add_argument("--peak", type=float, default=0.289, help="one core's fp32 TFLOP/s")
    parser.add_argument("--keep", type=Path, help="keeps the inputs in a folder there")
    parser.add_argument("--update", type=Path, metavar="PAGE", help="rewrites the rows there")
    flags = parser.parse_args()
    if unknown := set(flags.workloads) - set(names):
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    if flags.update and flags.sizes:
        parser.error("--update is for the usual sizes")
    os.environ["OMP_NUM_THREADS"] = "1"  # for the library
    with tempfile.TemporaryDirectory() as scratch:
        root = (flags.keep or Path(scratch)).resolve() / "seamoon-commands"
        root.mkdir(parents=True, exist_ok=True)
        machine = Machine(flags.build.resolve(), root)
        titles = flags.sizes or TITLES
        print(table_row(["Workload", "Usual size", *titles]))
        print(table_row(["---", "---", *["---:"] * len(titles)]))
        for workload in WORKLOADS:
            if workload.name not in flags.workloads:
                continue
            sizes = flags.sizes or (*workload.sizes, *[None] * len(titles))[: len(titles)]
            cells = [size and measure(machine, workload, size, flags.peak * 1e12) for size in sizes]
            usual = workload.sizes[1] if len(workload.sizes) > 1 else None
            usual_cell = usual and f"{usual.count:,} \N{MULTIPLICATION SIGN} {usual.length}"
            row = table_row([name_cell(workload.name), usual_cell, *cells])
            print(row, flush=True)
            if flags.update:
                replace_row(flags.update, row)


if __name__ == "__main__":
    main()
