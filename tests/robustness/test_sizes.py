"""Each input is refused quickly past its limit, and below it costs in step with its size."""

import re
import resource
from pathlib import Path
from typing import Callable, Sequence

import inputs
from kqtest import TestCase, need, on_sim, tool
from sizes import FULL, figure

Command = Sequence[object]
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
MEMORY_CAP = 96 * MIB
CPU_CAP_S = 5
KQDISPATCH, KQINFO, KQHQD, KQLAB = map(tool, ("kqdispatch", "kqinfo", "kqhqd", "kqlab"))


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_S, CPU_CAP_S))


def dispatch(*words: object) -> Command:
    return on_sim(KQDISPATCH, "--no-probe", "--wait", "sleep", "--grid", 1, "--group", 1, *words,
                  gpu="mi50")


class Limits(TestCase):
    def setUp(self) -> None:
        self.folder = self.scratch()
        self.path = inputs.topology(self.folder, 1) / "nodes/0/properties"
        self.path.unlink()
        code = inputs.code_object(self.folder / "code", 1)
        path, out = self.path, self.folder / "out"
        self.readers: list[tuple[str, int, str, Command]] = [
            ("code object", GIB, "1 GiB", dispatch("--kernel", f"{path}:k0")),
            ("in:", 4 * GIB, "4 GiB", dispatch("--kernel", f"{code}:k0", "--arg", f"in:{path}")),
            ("kqinfo", 64 * KIB, "65536", [KQINFO, "--topology", self.folder]),
            ("kqsim", 64 * KIB, "65536|64 KiB", [tool("kqsim"), "--topology", self.folder, "true"]),
            ("hqds", 256 * MIB, "256 MiB", [KQHQD, "--hqds", path]),
            ("mqds", 256 * MIB, "256 MiB",
             [KQHQD, "--hqds", inputs.hqds(self.folder / "hqds", 1), "--mqds", path]),
            ("umr", 256 * MIB, "256 MiB", [KQHQD, "--umr", path]),
            ("dmesg", 256 * MIB, "256 MiB", [KQHQD, "--dmesg", path]),
            ("scenario", MIB, "1 MiB", on_sim(KQLAB, "run", path, gpu="mi50")),
            ("report", 128 * MIB, "128 MiB", [KQLAB, "report", path, "-o", out]),
            ("compare", 128 * MIB, "128 MiB", [KQLAB, "compare", path, path]),
            ("merge", GIB, "1 GiB", [KQLAB, "merge", path, "-o", out]),
        ]

    def refusal(self, command: Command) -> str:
        done = self.run_command(["sh", "-c", '"$@"; [ $? = 1 -o $? = 2 ]', "sh", *command],
                                preexec_fn=cap)
        self.assertEqual((done.stdout, (self.folder / "out").exists()), ("", False))
        return done.stderr

    def test_a_file_one_byte_past_its_limit_is_refused_with_the_limit(self) -> None:
        for name, limit, words, command in self.readers:
            with self.subTest(name), self.path.open("w") as file:
                file.truncate(limit + 1)
                self.assertRegex(self.refusal(command), words)

    def test_an_input_that_never_ends_is_refused(self) -> None:
        self.path.symlink_to("/dev/zero")
        for name, _, _, command in self.readers:
            with self.subTest(name):
                self.assertRegex(self.refusal(command), r"^kq\w+: ")

    def test_too_many_nodes(self) -> None:
        for node in range(1, 4097):
            (self.folder / f"nodes/{node}").mkdir()
        self.assertIn("4096 nodes", self.refusal([KQINFO, "--topology", self.folder]))

    def test_options_past_their_limits(self) -> None:
        for words, limit in ((["--processes", 257], "256"), (["--queues", 4097], "4096"),
                             (["--cu-mask", "0-4294967295"], "1023|1024|59"),
                             (["--cu-mask", "0x" + "f" * 100_000], "1023|1024|59"),
                             (["--arg", "u32:0"] * 129, "128")):
            with self.subTest(words[0]):
                self.assertRegex(self.refusal(dispatch(*words)), limit)


class Costs(TestCase):
    """In instructions, which a busy machine does not change."""

    def instructions(self, command: Command, status: int) -> int:
        counts = self.scratch()
        counter = [need("valgrind"), "--tool=cachegrind", "--cache-sim=no",
                   f"--cachegrind-out-file={counts}/%p"]
        start = command.index("--") + 1 if "--" in command else 0
        self.run_command([*command[:start], *counter, *command[start:]], status, timeout=600)
        return sum(int(re.search(r"summary: (\d+)", path.read_text())[1]) for path in counts.iterdir())

    def check(self, make: Callable[[Path, int], Path], use: Callable[[Path], Command],
              quick: int, full: int, status: int = 0) -> None:
        """The smallest run gives the fixed cost, which would otherwise hide the growth."""
        size = full if FULL else quick
        fixed, small, large = (self.instructions(use(make(self.scratch() / "input", count)), status)
                               for count in (1, 1 + size // 10, 1 + size))
        growth = (large - fixed) / (small - fixed)
        figure(f"{self.id().rpartition('test_')[2]}: {size} cost {growth:.1f} times {size // 10}")
        self.assertTrue(3 < growth < 15, (fixed, small, large))

    def test_kernels_in_a_code_object(self) -> None:
        self.check(inputs.code_object, lambda path: dispatch("--kernel", f"{path}:k0", "--arg", "i32:1"),
                   500, 5000)

    def test_nodes_in_a_topology(self) -> None:
        self.check(inputs.topology, lambda path: [KQINFO, "--topology", path], 400, 4000)

    def test_gpus_in_hqds(self) -> None:
        self.check(inputs.hqds, lambda path: [KQHQD, "--hqds", path], 50, 250)

    def test_queues_in_mqds(self) -> None:
        hqds = inputs.hqds(self.scratch() / "hqds", 1)
        self.check(inputs.mqds, lambda path: [KQHQD, "--hqds", hqds, "--mqds", path], 500, 5000)

    def test_copies_of_a_log(self) -> None:
        self.check(inputs.dmesg, lambda path: [KQHQD, "--dmesg", path], 1000, 10000)

    def test_events_in_a_scenario(self) -> None:
        def make(path: Path, events: int) -> Path:  # the mask is judged once all is read
            return inputs.scenario(path, {"cu_mask": "0-60"}, events=events)

        self.check(make, lambda path: on_sim(KQLAB, "run", path, gpu="mi50"), 1000, 9000, status=2)

    def test_points_in_a_report(self) -> None:
        out = self.scratch()
        self.check(inputs.result, lambda path: [KQLAB, "report", path, "-o", out / "report.html",
                                                "--csv", out / "points.csv"], 600, 4000)

    def test_points_in_a_comparison(self) -> None:
        self.check(inputs.result, lambda path: [KQLAB, "compare", path, path], 200, 4000)

    def test_events_in_a_trace(self) -> None:
        self.check(inputs.trace, lambda path: [KQLAB, "merge", path, "-o", "/dev/null"], 5000, 50000)
