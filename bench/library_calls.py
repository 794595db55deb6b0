"""Times the C functions for bench/commands.py. They only forward to the C++ ones."""

import ctypes
import os
import sys
import time
from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path

import made_up
import numpy as np
from command_runner import Cost, Inputs, Machine, Words, megabytes_of
from made_up import WIDTH, Size
from made_up_chains import conformations

Call = tuple[object, ...]  # a function's name, and its arguments
FP32 = 1


class Resources(ctypes.Structure):
    _fields_ = (
        ("device", c_char_p),
        ("threads", c_int),
        ("precision", c_int),
        ("device_bytes", c_size_t),
        ("check_gpu", c_int),
    )


class Training(ctypes.Structure):
    _fields_ = (
        ("folder", c_char_p),
        ("config", c_char_p),
        ("settings", ctypes.POINTER(c_char_p)),
        ("setting_count", c_size_t),
        ("initial_weights", c_char_p),
        ("resume", c_int),
        ("checkpoint_seconds", c_double),
        ("communicator", c_void_p),
        ("progress", c_void_p),
        ("context", c_void_p),
    )


def calls_of(name: str, words: list[bytes], size: Size, folder: Path) -> list[Call]:
    """With those that load and free a model. `words` are the workload's files and flags."""
    count, length = size.count, size.length
    generator = np.random.default_rng(0)
    motions = generator.normal(size=(max(count, 5), 3, length, 3)).astype(np.float32)
    letters = [sequence.encode() for _, sequence in made_up.proteins(size)]
    model, out, resources = c_void_p(), motions.ctypes, byref(Resources(b"cpu", 1, FP32))

    def with_model(encoder: bytes | None, call: Call) -> list[Call]:
        load = ("seamoon_load", words[0], encoder, None, resources, byref(model))
        return [load, call, ("seamoon_free", model)]

    match name:
        case "seamoon_predict":
            rows = generator.random((count, length + 2, WIDTH), np.float32).ctypes
            lengths = np.full(count, length, np.int32).ctypes
            return with_model(None, (name, model, rows, 0, lengths, c_size_t(count), out, None))
        case "seamoon_predict_sequences":
            sequences = (c_char_p * count)(*letters)
            return with_model(words[-1], (name, model, sequences, c_size_t(count), out))
        case "seamoon_fold":
            distances = np.ones((length, length), np.float32).ctypes
            return [
                ("seamoon_load_folder", words[0], words[-1], resources, byref(model)),
                *((name, model, sequence, out, None, distances) for sequence in letters),
                ("seamoon_free_folder", model),
            ]
        case "seamoon_train":
            settings = [word for word in words if b"=" in word]
            listed = (c_char_p * len(settings))(*settings)
            training = Training(os.fsencode(folder / "out"), None, listed, len(settings))
            return [(name, byref(training), resources, None)]
        case "seamoon_orient" | "seamoon_orient_without_torque":
            chains = [conformations(length, i)[0].astype(np.float32) for i in range(count)]
            return [(name, out, 3, length, chain.ctypes, motions[1:].ctypes) for chain in chains]
        case _:
            scores = [np.empty(9).ctypes for _ in range(3)]
            return [(name, out, 3, motions[1].ctypes, 3, length, None, *scores)] * count


def time_calls(name: str, machine: Machine, words: Words, inputs: Inputs) -> Cost:
    """The memory is what the calls add to this process."""
    library = ctypes.CDLL(str(machine.build / "libseamoon_c.so"))
    library.seamoon_error.restype = c_char_p
    library.seamoon_free.restype = library.seamoon_free_folder.restype = None
    calls = calls_of(name, [os.fsencode(word) for word in words], inputs.size, machine.folder)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
    before, start = megabytes_of("VmRSS"), time.process_time()
    for function, *arguments in calls:
        if getattr(library, str(function))(*arguments):
            sys.exit(f"{function} failed: {library.seamoon_error().decode()}")
    return Cost(time.process_time() - start, max(0, megabytes_of("VmHWM") - before))
