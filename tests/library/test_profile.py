"""KQ_PROFILE on unchanged programs."""

import json
import re
import shutil
from collections import Counter, defaultdict

from kqtest import BUILD, TestCase, on_sim, tool

VECTOR_ADD = BUILD / "examples" / "vector_add"


class ProfileTest(TestCase):
    def setUp(self):
        self.directory = self.scratch()

    def profile(self, setting, *command, options=(), status=0):
        return self.run_command(on_sim(*command or [VECTOR_ADD], options=options), status=status,
                                env={"KQ_PROFILE": setting}, cwd=self.directory)

    def events(self, name="t.json"):
        """A trace's events, checked against what Perfetto's importer asks of Chrome's format."""
        events = json.loads((self.directory / name).read_text(encoding="utf-8"))["traceEvents"]
        rows = defaultdict(list)
        for event in events:
            self.assertIn(event["ph"], "MXi")
            self.assertIsInstance(event["name"], str)
            if event["ph"] == "X":
                start = round(event["ts"] * 1000)
                rows[event["pid"], event["tid"]].append((start, start + round(event["dur"] * 1000)))
        for row in map(sorted, rows.values()):
            for earlier, later in zip(row, row[1:]):
                self.assertLessEqual(earlier[1], later[0], "intervals on one row overlap")
        return [event for event in events if event["ph"] != "M"]

    def test_counts_match_the_program_and_no_queue_is_added(self):
        table = self.profile("stats,trace=t.json", options=["--log", "log"]).stderr
        self.assertIn("4 operations, 0 unfinished, 0 records dropped", table)
        self.assertIn("kqsim", table)
        self.assertRegex(table, r"\n +1 +[\d.]+ +[\d.]+  vector_add\n")
        self.assertRegex(table, r"\n +2 +[\d.]+ +8000 +2 +2 +0  host to vram\n")
        self.assertRegex(table, r"\n +1 +[\d.]+ +4000 +1 +1 +1  host to host\n")
        self.assertEqual([(event["args"]["id"], event["name"], event["args"]["buffers"])
                          for event in self.events()],
                         [(1, "host to vram", "memory -> a"), (2, "host to vram", "memory -> b"),
                          (3, "vector_add", "sum, a, b"), (4, "host to host", "sum -> memory")])
        self.assertEqual((self.directory / "log").read_text().count(" CREATE_QUEUE "), 1)

    def test_log_gives_a_line_for_each_operation(self):
        lines = self.profile("log, sync").stderr.splitlines()
        self.assertEqual(len(lines), 4)
        self.assertRegex(lines[2], r"#3 queue 0: vector_add \(sum, a, b\), queued")

    def test_intervals_instants_or_both(self):
        for setting, expected in (("instants", {"i": 12}), ("intervals", {"X": 4}),
                                  ("intervals,instants", {"X": 4, "i": 12})):
            self.profile(f"trace=t.json,{setting}")
            self.assertEqual(Counter(event["ph"] for event in self.events()), expected)

    def test_dropped_records_are_counted(self):
        self.assertIn("3 records dropped", self.profile("stats,trace=t.json,records=1").stderr)
        self.assertEqual(len(self.events()), 1)
        self.assertEqual(json.loads((self.directory / "t.json").read_text())["dropped"], 3)

    def test_each_process_writes_its_own_on_one_clock(self):
        self.profile("trace=t%p.json", "sh", "-c", '"$0" && "$0"', VECTOR_ADD)
        runs = []
        for path in self.directory.iterdir():
            events = self.events(path.name)
            self.assertEqual({f"t{event['pid']}.json" for event in events}, {path.name})
            runs.append([event["ts"] for event in events if event["cat"] == "copy"])
        first, second = sorted(runs)
        self.assertLess(max(first), min(second))

    def test_forked_workers_each_get_a_profile(self):
        table = self.profile("stats", tool("kqdispatch"), "--processes", 2, "--dispatches", 5,
                             "--no-probe").stderr
        self.assertEqual(re.findall(r"(\d+) operations", table), ["5", "5"])

    def test_a_strange_program_name_stays_text(self):
        program = shutil.copy(VECTOR_ADD, self.directory / 'a"\\\x1b\udcff<b>')
        self.run_command(on_sim(program), cwd=self.directory,
                         env={"KQ_PROFILE": "trace=t.json", "LD_LIBRARY_PATH": str(BUILD / "libkq")})
        trace = json.loads((self.directory / "t.json").read_text(encoding="utf-8"))
        self.assertEqual(trace["traceEvents"][0]["args"]["name"], 'a"\\\x1b\ufffd<b>')

    def test_a_bad_setting_stops_the_run_before_any_work(self):
        for setting, words in (("stat", '"stat" is not one of stats'), ("records=0", '"records=0"'),
                               ("trace=no/such.json", "no/such.json"), ("trace=", "empty"),
                               ("instants", "need a trace")):
            with self.subTest(setting):
                done = self.profile(setting, status=1)
                self.assertIn("KQ_PROFILE", done.stderr)
                self.assertIn(words, done.stderr)
                self.assertEqual(list(self.directory.iterdir()), [])
