import json
from typing import Any

import labtest
from labtest import lab

# These set the simulator's clock against the host's, so a busy host can make them inconclusive.
HOST_TIMED = {"timestamps", "interrupts", "wave clock", "preemption"}


class Selftest(labtest.TestCase):
    def unpassed(self, status: int, *args: str, **machine: Any) -> dict[str, str]:
        folder = self.scratch()
        done = self.run_command(lab("selftest", *args, **machine), status=status, cwd=folder)
        self.assertIn("kqlab-selftest.json", done.stdout)
        self.assertEqual([path.name for path in folder.iterdir()], ["kqlab-selftest.json"])
        checks = json.loads((folder / "kqlab-selftest.json").read_text())["checks"]
        self.assertEqual(len(checks), 29)
        return {c["name"]: c["status"] for c in checks
                if c["status"] == "fail" or c["status"] != "pass" and c["name"] not in HOST_TIMED}

    def test_healthy(self) -> None:
        self.assertEqual(self.unpassed(0, "--debugfs"), {})

    def test_goes_on_past_harmless_faults(self) -> None:
        quirks = ["ignore-cu-mask", "hqds=21", "one-process-at-a-time"]
        self.assertEqual(self.unpassed(3, gpu="mi50", quirks=quirks),
                         {"debugfs": "skip", "CU mask": "fail", "mask layout": "differs",
                          "whole-CU groups": "differs", "two processes": "differs",
                          "HQD count": "differs", "VMID count": "differs"})

    def test_stops_where_going_on_is_dangerous(self) -> None:
        log = self.scratch() / "log"
        found = self.unpassed(3, options=["--fail", "CREATE_QUEUE:EINVAL:3", "--log", log])
        self.assertEqual(found.pop("barrier packet"), "fail")
        self.assertEqual(set(found.values()), {"skip"})
        self.assertEqual(log.read_text().count(" CREATE_QUEUE "), 3)
