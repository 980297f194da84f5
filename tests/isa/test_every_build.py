"""The interpreter gives the CPU's results for the other families, languages and compiler options."""

from typing import Iterable

import kqtest
from compare import SIMULATED_TARGETS, Build, Program, written_kernels
from random_kernels import random_kernels

FAST_MATH = "-O2 -ffast-math -ffp-contract=fast -fdenormal-fp-math=preserve-sign -mno-amdgpu-ieee"
SCAN_WITH_DPP = "-O2 -mllvm -amdgpu-atomic-optimizer-strategy=DPP"


class SameAsCpu(kqtest.TestCase):
    def check(self, source: str, builds: Iterable[Build]) -> None:
        program = Program(source, self.scratch(), seed=2)
        for build in builds:
            with self.subTest(build=build):
                self.assertEqual(list(program.differences(program.interpret(build))), [])

    def test_unoptimised(self) -> None:
        self.check(written_kernels() + random_kernels(range(4)),
                   (Build(target, "-O0") for target in ("gfx906", "gfx942", "gfx1032", "gfx1201")))

    def test_other_families_and_levels(self) -> None:
        self.check(written_kernels(), [Build("gfx900", "-O1"), Build("gfx908", "-Os"),
                                       Build("gfx1010", "-O3"), Build("gfx1151", "-O2")])

    def test_opencl_and_hip(self) -> None:
        self.check(written_kernels(), [
            Build("gfx90a", "-O0 -mcode-object-version=4", "cl"),
            Build("gfx1201", "-O2", "cl"),
            Build("gfx942", "-O2 -munsafe-fp-atomics -mllvm -amdgpu-kernarg-preload-count=2", "hip"),
            Build("gfx1100", "-O2 -mwavefrontsize64 -mcode-object-version=6", "hip"),
        ])

    def test_the_compilers_own_use_of_dpp(self) -> None:
        self.check('#include "sharing.c"', [Build("gfx906", SCAN_WITH_DPP), Build("gfx1032", SCAN_WITH_DPP),
                                            Build("gfx1100", SCAN_WITH_DPP + " -mwavefrontsize64")])

    def test_fast_math_and_flushed_denormals(self) -> None:
        self.check('#include "relaxed.c"',
                   (Build(target, FAST_MATH) for target in ["gfx900", *SIMULATED_TARGETS]))

    def test_random_kernels(self) -> None:
        for number, target in enumerate(SIMULATED_TARGETS, start=1):
            self.check(random_kernels(range(100 * number, 100 * number + 14)),
                       [Build(target, "-O0"), Build(target, "-O2")])
