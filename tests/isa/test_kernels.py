"""The interpreter gives the CPU's results on the target of each GPU that kqsim simulates."""

import kqtest
from compare import SIMULATED_TARGETS, Build, Program, written_kernels
from random_kernels import random_kernels


class SameAsCpu(kqtest.TestCase):
    def test_optimised_on_each_target_and_unoptimised_on_two(self) -> None:
        program = Program(written_kernels() + random_kernels(range(4)), self.scratch())
        for build in [*map(Build, SIMULATED_TARGETS), Build("gfx90a", "-O0"), Build("gfx1100", "-O0")]:
            with self.subTest(build=build):
                results = program.interpret(build)
                self.assertGreater(len(results), 70)
                self.assertEqual([name for name, output in results.items() if not any(output)], [])
                self.assertEqual(list(program.differences(results)), [])
