"""A worker, the tool or kqsim killed, or stdout closed, at a random moment of a run."""

import contextlib
import csv
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path
from typing import Optional, Sequence

from kqtest import TestCase, on_sim, tool
from sizes import FULL, figure

PATIENCE_S = 60
POLL_S = 0.002
ROUNDS = 25 if FULL else 2
KILL, TERM, INT = signal.SIGKILL, signal.SIGTERM, signal.SIGINT
BLOWS = (("worker", KILL), ("worker", TERM), ("tool", KILL), ("tool", TERM), ("tool", INT),
         ("kqsim", KILL), ("kqsim", TERM), ("stdout", None))
# The shell keeps the machine alive after the tool, and ends only when the driver has no queue.
THEN_AWAIT_NO_QUEUE = ('"$@"; status=$?; '
                       'while [ -n "$(ls /sys/class/kfd/kfd/proc)" ]; do sleep 0.01; done; '
                       'exit $status')


def session(leader: int) -> dict[int, int]:
    """The parent of each live process in that session."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent, _, member_of = path.read_bytes().rpartition(b")")[2].split()[:4]
            if int(member_of) == leader and state not in b"ZX":
                parents[int(path.parent.name)] = int(parent)
    return parents


def descendants(pid: int, generations: int) -> list[int]:
    if not generations:
        return [pid]
    with contextlib.suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [found for child in children for found in descendants(int(child), generations - 1)]
    return []


class Kills(TestCase):
    def start(self, command: Sequence[object]) -> subprocess.Popen[str]:
        self.outputs = self.scratch()
        words = on_sim("sh", "-c", THEN_AWAIT_NO_QUEUE, "sh", *command, gpu="mi50")
        run = subprocess.Popen([str(word) for word in words], cwd=self.outputs, text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True,
                               preexec_fn=lambda: signal.signal(INT, signal.SIG_DFL))
        self.addCleanup(run.kill)
        return run

    def strike(self, run: subprocess.Popen[str], victim: str, number: Optional[int]) -> bool:
        """False if the run ended before it had such a process."""
        if victim == "stdout":
            run.stdout.close()
            return run.poll() is None
        while run.poll() is None:
            pids = descendants(run.pid, {"kqsim": 0, "tool": 2, "worker": 3}[victim])
            with contextlib.suppress(ProcessLookupError, IndexError):
                os.kill(self.random.choice(pids), number)
                return True
            time.sleep(POLL_S)
        return False

    def await_end(self, run: subprocess.Popen[str]) -> str:
        _, errors = run.communicate(timeout=PATIENCE_S)
        deadline = time.monotonic() + PATIENCE_S
        while left := session(run.pid):
            self.assertLess(time.monotonic(), deadline, f"still running: {left}")
            time.sleep(POLL_S)
        return errors

    def check_outputs(self, names: Sequence[str], all_there: bool) -> None:
        found = sorted(path.name for path in self.outputs.iterdir())
        self.assertEqual(found, sorted(name for name in names if all_there or name in found))
        for name in found:
            text = (self.outputs / name).read_text()
            if name.endswith(".json"):
                json.loads(text)
            else:
                self.assertEqual(len({len(row) for row in csv.reader(text.splitlines())}), 1)
                self.assertTrue(text.endswith("\n"))

    def check_blows(self, command: Sequence[object], *names: str) -> None:
        self.random = random.Random(1)
        start = time.monotonic()
        run = self.start(command)
        self.assertEqual((self.await_end(run), run.returncode), ("", 0))
        self.check_outputs(names, all_there=True)
        length_s, endings_s = time.monotonic() - start, []
        for victim, number in BLOWS * ROUNDS:
            share = self.random.random()
            with self.subTest(victim, signal=number, share=share):
                run = self.start(command)
                time.sleep(share * length_s)
                struck, start = self.strike(run, victim, number), time.monotonic()
                errors = self.await_end(run)
                endings_s += [time.monotonic() - start] * struck
                self.assertIn(run.returncode, (0, 1, *((-number, 128 + number) if number else
                                                       (128 + signal.SIGPIPE,))), errors)
                self.assertNotIn("did nothing", errors)
                self.check_outputs(names, all_there=run.returncode == 0)
        self.assertGreater(len(endings_s), 0)
        endings_s.sort()
        figure(f"{len(endings_s)} blows; all had ended after a median of "
               f"{endings_s[len(endings_s) // 2]:.2f} s, and at most {endings_s[-1]:.2f} s")

    def check_without_streams(self, command: Sequence[object], *names: str) -> None:
        """The files that it opens then get the streams' numbers, and must not get their text."""
        for closing, statuses in ((">&-", (1,)), ("<&- >&- 2>&-", (1,)), ("<&- 2>&-", (0,))):
            with self.subTest(closing):
                run = self.start(["sh", "-c", f'exec "$@" {closing}', "sh", *command])
                errors = self.await_end(run)
                self.assertIn(run.returncode, statuses, errors)
                self.check_outputs(names, all_there=run.returncode == 0)

    KQDISPATCH = ([tool("kqdispatch"), "--processes", 3, "--queues", 2, "--kernel", "spin",
                   "--grid", 64, "--work", 10**6, "--dispatches", 30, "--window", 30,
                   "--trace", "trace.json"], "trace.json")
    KQLAB = ([tool("kqlab"), "processes", "--counts", "1,2", "--repeats", 1, "--window", 10,
              "-o", "result.json", "--csv", "points.csv"], "result.json", "points.csv")

    def test_kqdispatch(self) -> None:
        self.check_blows(*self.KQDISPATCH)

    def test_kqlab(self) -> None:
        self.check_blows(*self.KQLAB)

    def test_streams_closed_from_the_start(self) -> None:
        self.check_without_streams(*self.KQDISPATCH)
        self.check_without_streams(*self.KQLAB)
