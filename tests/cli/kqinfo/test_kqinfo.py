"""kqinfo on captures from real machines, and on simulated ones."""

import os
import re
import unittest
from pathlib import Path
from typing import Any, Optional

from kqtest import TestCase, captures, on_sim, tool

KQINFO = tool("kqinfo")
KEYS = ("target", "cus", "xccs", "ses_per_xcc", "arrays_per_se", "hqds", "ctl_stack_bytes",
        "cwsr_bytes", "save_area_bytes")
# The GPUs in each capture, and then KEYS: from the files and from the driver's own size rule.
CAPTURED = {
    "mi300x-spx": (1, "gfx942", 304, 8, 4, 1, 24, 12288, 23203840, 186019840),
    "mi350x": (1, "gfx950", 256, 8, 4, 1, 24, 12288, 22687744, 181829632),
    "mi308x-cpx": (32, "gfx942", 20, 1, 4, 1, 24, 8192, 12214272, 12242944),
    "mi210": (8, "gfx90a", 104, 1, 8, 1, 24, 36864, 63508480, 63639552),
    "radeon-vii": (1, "gfx906", 60, 1, 4, 1, 24, 20480, 20910080, 20975616),
    "vega10-old-kernel": (1, None, 64, 1, 4, 1, None, None, None, None),
    "navi23-gfx1032": (1, "gfx1032", 32, 1, 2, 2, 8, 16384, 11157504, 11190272),
    "rx7900xtx": (1, "gfx1100", 96, 1, 6, 2, 8, 40960, 46047232, 46145536),
    "navi48-gfx1201": (1, "gfx1201", 64, 1, 4, 2, 4, 28672, 30699520, 30765056),
}


class Captures(TestCase):
    def devices(self, name: str, *words: str) -> list[dict[str, Any]]:
        result = self.run_json([KQINFO, "--topology", captures() / "topology" / name, "--json", *words])
        self.assertEqual((result["schema"], result["simulated"]), (1, False))
        self.assertNotIn("machine", result)
        return result["devices"]

    def test_each_gives_its_known_values(self) -> None:
        self.assertEqual({path.name for path in (captures() / "topology").iterdir()}, set(CAPTURED))
        for name, (count, *values) in CAPTURED.items():
            with self.subTest(name):
                devices = self.devices(name)
                self.assertEqual([[device[key] for key in KEYS] for device in devices],
                                 [values] * count)
                table = self.run_command([KQINFO, "--topology", captures() / "topology" / name])
                self.assertRegex(table.stdout, rf" {values[1]} ")

    def test_nodes_sort_as_numbers(self) -> None:
        self.assertEqual([device["node"] for device in self.devices("mi308x-cpx")], list(range(2, 34)))

    def test_masks_give_the_counts_measured_on_an_mi300x(self) -> None:
        for mask, safe, cus in [("0x1", False, 267), ("0xf", False, 156), ("0,8,16,24", False, 270),
                                ("0xff", True, 8), ("0-151", True, 152)]:
            effect = self.devices("mi300x-spx", "--cu-mask", mask)[0]["cu_mask"]
            self.assertEqual((effect["safe"], effect["cus"], sum(effect["cus_per_xcc"])),
                             (safe, cus, cus))


class Saved(TestCase):
    def topology(self, properties: Optional[str]) -> Path:
        root = self.scratch()
        (root / "nodes/1").mkdir(parents=True)
        if properties is not None:
            (root / "nodes/1/properties").write_text(properties)
        return root

    def test_an_unknown_gpu_is_shown_and_refused_by_name(self) -> None:
        root = self.topology("simd_count 128\nsimd_per_cu 2\narray_count 8\ncu_per_simd_array 8\n"
                             "simd_arrays_per_engine 2\ngfx_target_version 190001\n")
        self.assertIn("gfx1901 (unsupported)", self.run_command([KQINFO, "--topology", root]).stdout)
        check = self.run_json([KQINFO, "--topology", root, "--check", "--json"], status=3)["checks"][0]
        self.assertEqual(check["cause"], "unsupported-gpu")
        self.assertIn("gfx1901", check["detail"])

    def test_what_is_no_topology_is_named(self) -> None:
        for root in (self.scratch(), self.topology(None), self.topology("simd_count 0\n")):
            done = self.run_command([KQINFO, "--topology", root], status=1)
            self.assertIn(str(root), done.stderr)
            self.assertNotIn("--sim", done.stderr)


class Live(TestCase):
    def test_gpus_are_listed_with_the_machine(self) -> None:
        command = on_sim(KQINFO, options=["--gpu", "rx6600xt", "--sched-policy", "1"])
        result = self.run_json([*command, "--json"])
        self.assertTrue(result["simulated"])
        self.assertEqual(result["machine"]["parameters"]["sched_policy"], 1)
        self.assertEqual([(device["index"], device["target"]) for device in result["devices"]],
                         [(0, "gfx942"), (1, "gfx1032")])
        self.assertIn("6600", result["devices"][1]["name"])
        self.assertIn("(simulated).", self.run_command(command).stdout)

    def test_rocr_visible_devices_takes_unique_ids(self) -> None:
        command = on_sim(KQINFO, "--json", options=["--gpu", "mi210"])
        second = self.run_json(command)["devices"][1]
        visible = {"ROCR_VISIBLE_DEVICES": f"GPU-{int(second['unique_id'], 16):016x}"}
        self.assertEqual([device["pci"] for device in self.run_json(command, env=visible)["devices"]],
                         [second["pci"]])

    def test_it_makes_no_queue(self) -> None:
        log = self.scratch() / "log"
        self.run_command(on_sim(KQINFO, "--check", options=["--log", log]))
        self.assertIn("ACQUIRE_VM", log.read_text())
        self.assertNotIn("CREATE_QUEUE", log.read_text())


class MaskMap(TestCase):
    def rows(self, gpu: str, mask: str) -> list[list[str]]:
        text = self.run_command([KQINFO, f"--sim={gpu}", "--cu-mask", mask]).stdout
        self.assertIn("predicted", text)
        return [line.split()[1:-1] for line in text.splitlines() if re.match(r" +\d+  [#.+]", line)]

    def test_an_unsafe_mask_shows_the_xccs_that_ignore_it(self) -> None:
        rows = self.rows("mi300x", "0xf")
        self.assertEqual(["".join(row) for row in rows], ["#" + "." * 37] * 4 + ["+" * 38] * 4)

    def test_pairs_of_bits_are_dealt_over_the_engines(self) -> None:
        self.assertEqual(self.rows("rx7900xtx", "0xff"),
                         [["##....../........"] * 4 + ["......../........"] * 2])

    def test_whole_engines(self) -> None:
        self.assertEqual(self.rows("mi50", "se:1,3"), [["." * 15, "#" * 15] * 2])

    def test_a_mask_that_the_gpu_cannot_take_is_refused(self) -> None:
        for gpu, mask in (("mi210", "0-104"), ("rx7900xtx", "0x1"), ("mi300x", "8")):
            done = self.run_command([KQINFO, f"--sim={gpu}", "--cu-mask", mask], status=2)
            self.assertIn(f"'{mask}'", done.stderr)


class Check(TestCase):
    def failure(self, command: list[object], **options: Any) -> dict[str, str]:
        self.assertIn("libkq cannot run", self.run_command(command, status=3, **options).stdout)
        result = self.run_json([*command, "--json"], status=3, **options)
        self.assertFalse(result["can_run"])
        (failure,) = [check for check in result["checks"] if check["status"] == "fail"]
        return failure

    def failing(self, call: str) -> dict[str, str]:
        return self.failure(on_sim(KQINFO, "--check", options=["--fail", call]))

    def test_a_healthy_machine_passes(self) -> None:
        result = self.run_json([KQINFO, "--sim", "--check", "--json"])
        self.assertEqual({check["status"] for check in result["checks"]}, {"pass"})

    def test_settings_that_limit_it_are_warnings(self) -> None:
        result = self.run_json(on_sim(KQINFO, "--check", "--json", options=[
            "--sched-policy", "2", "--quirk", "no-cwsr", "--quirk", "display"]))
        self.assertEqual({check["cause"] for check in result["checks"] if check["status"] == "warn"},
                         {"sched-policy", "no-cwsr", "shared"})

    @unittest.skipIf(os.path.exists("/sys/class/kfd"), "this machine has the driver")
    def test_no_driver(self) -> None:
        self.assertEqual(self.failure([KQINFO, "--check"])["cause"], "no-driver")

    def test_no_device(self) -> None:
        failure = self.failing("OPEN:ENOENT")
        self.assertEqual(failure["cause"], "no-device")
        self.assertIn("--device=/dev/kfd", failure["remedy"])
        hidden = self.failure(on_sim(KQINFO, "--check"), env={"ROCR_VISIBLE_DEVICES": ""})
        self.assertIn("ROCR_VISIBLE_DEVICES", hidden["detail"])

    def test_no_permission_names_the_file_its_group_and_the_container_flags(self) -> None:
        failure = self.failing("OPEN:EACCES")
        self.assertEqual(failure["cause"], "no-permission")
        self.assertRegex(failure["detail"], r"/dev/kfd, which belongs to group \w")
        self.assertIn("--device=/dev/kfd --device=/dev/dri --group-add", failure["remedy"])
        self.assertIn("cgroup", self.failing("OPEN:EPERM")["detail"])

    def test_a_cgroup_that_hides_every_gpu(self) -> None:
        failure = self.failure(on_sim(KQINFO, "--check", options=["--quirk", "hidden-gpu=0"]))
        self.assertEqual(failure["cause"], "no-permission")
        self.assertIn("cgroup hides 1 GPU", failure["detail"])

    def test_a_gpu_that_will_not_open(self) -> None:
        self.assertEqual(self.failing("ACQUIRE_VM:EINVAL")["cause"], "open-failed")
