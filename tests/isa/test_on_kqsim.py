"""The same kernels through the whole path: kqdispatch, libkq, the driver and the dispatcher."""

from pathlib import Path

import kqtest
from compare import OUTPUT_BYTES, Build, Program, kernels_in, shape_of, written_kernels
from random_kernels import random_kernels

GPUS = {"mi50": "gfx906", "mi210": "gfx90a", "mi300x": "gfx942", "mi300x-cpx": "gfx942",
        "mi308x": "gfx942", "rx6600xt": "gfx1032", "rx7900xtx": "gfx1100", "rx9070xt": "gfx1201"}


class SameAsCpu(kqtest.TestCase):
    def dispatch(self, gpu: str, program: Program, code_object: Path, kernel: str) -> bytes:
        grid, group = (",".join(map(str, size)) for size in shape_of(kernel))
        output = program.directory / "output"
        self.run_command(kqtest.on_sim(
            kqtest.tool("kqdispatch"), "--no-probe", "--kernel", f"{code_object}:{kernel}",
            "--grid", grid, "--group", group, "--arg", f"in:{program.input}",
            "--arg", f"out:{OUTPUT_BYTES}:{output}", gpu=gpu))
        return output.read_bytes()

    def test_each_gpu(self) -> None:
        program = Program(written_kernels() + random_kernels(range(2)), self.scratch())
        for number, (gpu, target) in enumerate(GPUS.items()):
            with self.subTest(gpu=gpu):
                code_object = program.compile(Build(target, "-O0" if number % 2 else "-O2"))
                results = {kernel: self.dispatch(gpu, program, code_object, kernel)
                           for kernel in kernels_in(code_object) if not kernel.endswith("_uniform")}
                self.assertGreater(len(results), 20)
                self.assertEqual(list(program.differences(results)), [])
