"""Compiles kernels for a GPU and for the CPU, runs both, and lists where the results differ."""

import os
import random
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from kqtest import BUILD

KERNELS = Path(__file__).parent / "kernels"
RUNNERS = BUILD / "tests" / "isa"
CLANG = os.environ.get("KQ_CLANG", "clang")

SIMULATED_TARGETS = ["gfx906", "gfx90a", "gfx942", "gfx1032", "gfx1100", "gfx1201"]

# These match kernels/portable.h.
GROUP_ITEMS, GROUPS, OUTPUT_WORDS = 96, 3, 64
ROWS = GROUP_ITEMS * GROUPS
OUTPUT_BYTES = ROWS * OUTPUT_WORDS * 8
UNIFORM_ROWS = 48

# Both sides must round each operation, and agree about overflow and aliasing.
COMMON_FLAGS = ["-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-fno-math-errno", "-w",
                "-fPIC", f"-I{KERNELS}"]


@dataclass(frozen=True)
class Build:
    """One way to compile for a GPU."""
    target: str
    flags: str = "-O2"
    language: str = "c"

    def command(self) -> list[str]:
        plain = ["--target=amdgcn-amd-amdhsa", f"-mcpu={self.target}"]
        language = {
            "c": plain,
            "cl": [*plain, "-xcl", "-cl-std=CL2.0", "-cl-no-stdinc",
                   "-cl-fp32-correctly-rounded-divide-sqrt"],
            "hip": ["-xhip", f"--offload-arch={self.target}", "--cuda-device-only", "-nogpuinc",
                    "--no-gpu-bundle-output"],
        }[self.language]
        return [CLANG, *language, "-nogpulib", *COMMON_FLAGS, *self.flags.split()]


def random_integer(rng: random.Random) -> int:
    edge = (1 << rng.choice([0, 7, 8, 15, 16, 23, 24, 31, 32, 63])) + rng.randint(-2, 1)
    value = rng.choice([edge, -edge, rng.randint(-9, 70), rng.getrandbits(rng.randint(1, 64)),
                        rng.getrandbits(64), rng.getrandbits(64)])
    return value % 2**64


def random_float(rng: random.Random, exponent_bits: int, mantissa_bits: int) -> int:
    """The bits of a float: mostly moderate, but often huge, denormal, zero, infinite or NaN."""
    top = 2**exponent_bits - 1
    exponent = rng.choice([0, top, rng.randint(0, top), rng.randint(0, top),
                           min(top, top // 2 + rng.randint(0, 66)),
                           *(top // 2 + rng.randint(-4, 9) for _ in range(9))])
    kept_bits = rng.choice([0, 3, mantissa_bits, mantissa_bits])
    mantissa = rng.getrandbits(mantissa_bits) >> (mantissa_bits - kept_bits) << (mantissa_bits - kept_bits)
    if exponent == top and mantissa:
        mantissa |= 1 << (mantissa_bits - 1)  # C does not define signalling NaNs
    return (rng.getrandbits(1) << exponent_bits | exponent) << mantissa_bits | mantissa


def make_input(seed: int) -> bytes:
    rng = random.Random(seed)
    words = []
    for _ in range(ROWS):
        words += [random_integer(rng) for _ in range(4)]
        for shape in (8, 23), (11, 52), (5, 10):
            words += [random_float(rng, *shape) for _ in range(4)]
    return struct.pack(f"<{len(words)}Q", *words)


def shape_of(kernel: str) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
    """The grid and the group, in work-items."""
    if kernel.endswith("_uniform"):
        return (UNIFORM_ROWS, 1, 1), (1, 1, 1)
    if kernel.endswith("_3d"):
        return (13, 7, 10), (5, 4, 6)
    return (ROWS, 1, 1), (GROUP_ITEMS, 1, 1)


def run(command: list, stdin: bytes = b"") -> bytes:
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=240)
    if done.returncode != 0:
        raise AssertionError(f"{' '.join(map(str, command))}\n{done.stderr.decode()[-6000:]}")
    return done.stdout


def run_kernels(command: list, kernels: list[str]) -> dict[str, bytes]:
    lines = [" ".join(map(str, [kernel, *sum(shape_of(kernel), ()), OUTPUT_BYTES]))
             for kernel in kernels]
    output = run(command, "\n".join(lines).encode())
    assert len(output) == len(kernels) * OUTPUT_BYTES
    return {kernel: output[i * OUTPUT_BYTES:(i + 1) * OUTPUT_BYTES]
            for i, kernel in enumerate(kernels)}


def kernels_in(code_object: Path) -> list[str]:
    return sorted({name.decode() for name in re.findall(rb"\0(\w+)\.kd(?=\0)", code_object.read_bytes())})


class Program:
    """One source of kernels, with its input and the CPU's results, in a directory of its own."""

    def __init__(self, source: str, directory: Path, seed: int = 1) -> None:
        self.directory = directory
        self.source, self.input = directory / "source.c", directory / "input"
        self.source.write_text(source)
        self.input.write_bytes(make_input(seed))
        self.library = directory / "cpu.so"
        run([CLANG, "-shared", *COMMON_FLAGS, self.source, "-o", self.library, "-lm"])
        self.expected: dict[str, bytes] = {}

    def compile(self, build: Build) -> Path:
        code_object = self.directory / "gpu.co"
        run([*build.command(), self.source, "-o", code_object])
        return code_object

    def interpret(self, build: Build) -> dict[str, bytes]:
        code_object = self.compile(build)
        return run_kernels([RUNNERS / "run_on_gpu", build.target, code_object, self.input],
                           kernels_in(code_object))

    def differences(self, results: dict[str, bytes]) -> Iterator[str]:
        """The first wrong word of each kernel."""
        new = [kernel for kernel in results if kernel not in self.expected]
        self.expected.update(run_kernels([RUNNERS / "run_on_cpu", self.library, self.input], new))
        for kernel, actual in results.items():
            if actual != self.expected[kernel]:
                pairs = zip(memoryview(actual).cast("Q"), memoryview(self.expected[kernel]).cast("Q"))
                at, (gpu, cpu) = next((i, pair) for i, pair in enumerate(pairs) if pair[0] != pair[1])
                yield (f"{kernel}: row {at // OUTPUT_WORDS}, word {at % OUTPUT_WORDS} "
                       f"is {gpu:#x}, but {cpu:#x} on the CPU")


def written_kernels() -> str:
    """All of them in one source, since starting the compiler costs as much as a dozen kernels."""
    return "".join(f'#include "{name}.c"\n' for name in ("integers", "floats", "control", "sharing", "lanes"))
