"""kqhqd on the simulator, beside programs whose queues and habits are known."""

import json
import os
import signal
import subprocess
import time

import kqtest

KQHQD = kqtest.tool("kqhqd")
TENANTS = kqtest.BUILD / "tests/cli/kqhqd/tenants"
ON_HOST = os.readlink("/proc/self/ns/pid") == "pid:[4026531836]"


class LiveTest(kqtest.TestCase):
    def beside(self, tenants, *arguments, gpu="mi210", options=""):
        """Runs kqhqd beside tenants ("PROCESSES QUEUES HABIT"); self.made lists their queues."""
        done = self.run_command(kqtest.on_sim(TENANTS, *tenants.split(), KQHQD, *arguments,
                                              gpu=gpu, options=options.split()))
        self.made = [json.loads(line) for line in done.stderr.splitlines() if line[0] == "{"]
        return done.stdout

    def json_beside(self, tenants, *arguments, **machine):
        return json.loads(self.beside(tenants, "--json", *arguments, **machine))


class View(LiveTest):
    def test_every_program_is_on_hqds_of_its_own(self):
        for gpu, linux, xccs in ("mi300x", "6.12", 8), ("mi210", "6.1", 1), ("rx7900xtx", "6.12", 1):
            with self.subTest(gpu):
                result = self.json_beside("2 4 idle", gpu=gpu, options=f"--linux {linux}")
                queues = result["queues"]
                self.assertCountEqual([{key: queue[key] for key in self.made[0]}
                                       for queue in queues], self.made)
                places = [(at["xcc"], at["pipe"], at["hqd"])
                          for queue in queues for at in queue["placement"]]
                self.assertEqual(len(set(places)), 8 * xccs)
                self.assertEqual(len({(queue["host_pid"], queue["placement"][0]["vmid"])
                                      for queue in queues}), 2)
                self.assertEqual({queue["command"] for queue in queues},
                                 {"tenants" if ON_HOST else None})
                self.assertEqual((result["simulated"], result["warnings"]), (True, []))

    def test_the_drivers_own_order_under_policy_2(self):
        queues = self.json_beside("2 3 idle", options="--sched-policy 2")["queues"]
        self.assertEqual([(queue["placement"][0]["pipe"], queue["placement"][0]["hqd"])
                          for queue in sorted(queues, key=lambda queue: queue["priority"])],
                         [(0, 2), (1, 2), (2, 2), (3, 2), (0, 3), (1, 3)])

    def test_oversubscription(self):
        result = self.json_beside("2 5 idle", gpu="rx6600xt")
        self.assertEqual(result["summary"]["oversubscriptions"], 1)
        states = [queue["state"] for queue in result["queues"]]
        self.assertEqual((len(states), set(states)), (10, {"on_hqd", "waiting"}))
        self.assertLessEqual(states.count("on_hqd"), 8)

    def test_a_parked_queue(self):
        self.assertEqual({queue["priority"]: queue["state"]
                          for queue in self.json_beside("1 2 park")["queues"]},
                         {0: "on_hqd", 1: "inactive"})

    def test_unread_packets(self):
        unread = {queue["priority"]: queue["unread_packets"]
                  for queue in self.json_beside("1 2 backlog")["queues"]}
        self.assertIn(unread, [{0: 10, 1: 0}, {0: 11, 1: 0}])  # the barrier itself may be read

    def test_sdma_queues_are_listed_apart(self):
        result = self.json_beside("1 2 sdma")
        self.assertEqual(len(result["queues"]), 2)
        self.assertEqual([(process["queue_ids"], process["sdma_queue_ids"])
                          for process in result["processes"]], [([0, 1], [2])])

    def test_without_root(self):
        result = self.json_beside("2 3 idle", options="--quirk no-debugfs")
        self.assertEqual([(queue["queue_id"], queue["ring_bytes"], queue["mqd"], queue["placement"])
                          for queue in result["queues"]],
                         [(id, 65536, None, []) for id in range(3)] * 2)
        self.assertIsNone(result["summary"]["active_slots"])
        text = self.beside("2 3 idle", options="--quirk no-debugfs")
        self.assertRegex(text, rf"{self.made[0]['host_pid']} +(tenants)? +3 +0-2\n")
        self.assertIn("With root", " ".join(text.split()))

    def test_an_unused_gpu_is_not_read(self):
        result = self.run_json([KQHQD, "--sim", "--json"])
        self.assertEqual((result["queues"], result["warnings"]), ([], []))
        self.assertNotIn("unreadable_slots", result["devices"][0])

    def test_all_gpus_unless_one_is_chosen(self):
        def counts(*arguments):
            result = self.json_beside("1 2 idle", *arguments, options="--gpu rx7900xtx")
            return len(result["devices"]), len(result["queues"]), result["warnings"]
        self.assertEqual(counts(), (2, 2, []))
        self.assertEqual(counts("--device", "1"), (1, 0, []))

    def test_watch(self):
        lines = self.beside("1 2 idle", "--watch", "--interval=0.25", "--count=3", "--json")
        self.assertEqual([json.loads(line)["summary"]["queues"] for line in lines.splitlines()],
                         [2, 2, 2])

    def test_watch_ends_with_its_reader(self):
        text = self.run_command(["sh", "-c", '"$0" --sim --watch --interval 0.25 | head -n 2',
                                 KQHQD]).stdout
        self.assertIn("(simulated)", text)


class Diagnose(LiveTest):
    def causes(self, tenants, seconds=0.3, **machine):
        machine["options"] = machine.get("options", "") + " --quirk no-debugfs"
        findings = self.json_beside(tenants, f"--diagnose={seconds}", **machine)["findings"]
        self.assertTrue(all(finding["evidence"] and finding["remedy"] for finding in findings))
        return {finding["cause"]: finding for finding in findings if finding["present"]}

    def test_a_healthy_machine(self):
        self.assertEqual(self.causes("4 5 idle"), {})
        self.assertEqual(self.causes("2 4 sdma", gpu="rx7900xtx"), {})
        self.assertEqual(self.causes("0 0 idle"), {})

    def test_too_many_queues(self):
        found = self.causes("2 5 idle", gpu="rx7900xtx")
        self.assertEqual(list(found), ["queue_oversubscription"])
        self.assertIn("10 compute queues for 8 HQDs", found["queue_oversubscription"]["evidence"])
        self.assertIn("GPU_MAX_HW_QUEUES=3", found["queue_oversubscription"]["remedy"])

    def test_too_many_processes(self):
        self.assertEqual(self.causes("8 1 idle", gpu="mi50"), {})
        self.assertEqual(list(self.causes("9 1 idle", gpu="mi50")), ["process_oversubscription"])

    def test_queues_that_come_and_go(self):
        self.assertEqual(list(self.causes("1 1 churn", seconds=2)), ["queue_churn"])

    def test_child_processes(self):
        found = self.causes("1 1 fork", seconds=2)
        self.assertEqual(list(found), ["evictions"])
        self.assertIn(f"PID {self.made[0]['host_pid']} ", found["evictions"]["evidence"])

    def test_contention(self):
        self.assertEqual(list(self.causes("2 1 crowd", seconds=1)), ["cu_contention"])
        self.assertEqual(self.causes("1 2 crowd"), {})
        findings = self.json_beside("2 1 trickle", "--diagnose=1")["findings"]
        self.assertEqual([finding["cause"] for finding in findings
                          if finding["present"] is not False], ["cu_contention"])
        self.assertIsNone(findings[0]["present"])

    def test_module_parameters(self):
        for name in "hws_max_conc_proc", "enforce_isolation":
            self.assertEqual(list(self.causes("2 1 idle", options=f"--module-param {name}=1")),
                             [name])
            self.assertEqual(self.causes("1 1 idle", options=f"--module-param {name}=1"), {})

    def test_it_makes_no_ioctl(self):
        log = self.scratch() / "log"
        text = self.run_command(kqtest.on_sim(KQHQD, "--diagnose=0.1", options=["--log", log]))
        self.assertEqual(log.read_text(), "")
        self.assertIn("no program had a queue", " ".join(text.stdout.split()))

    def test_ctrl_c_reports_at_once(self):
        command = kqtest.on_sim("sh", "-c", 'echo $$; exec "$0" --diagnose 1000 --json', KQHQD)
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            self.addCleanup(process.kill)
            pid = int(process.stdout.readline())
            deadline = time.monotonic() + 60
            while not catches_interrupt(pid) and time.monotonic() < deadline:
                time.sleep(0.05)
            os.kill(pid, signal.SIGINT)
            self.assertLess(json.load(process.stdout)["watched_ns"], 100e9)


def catches_interrupt(pid):
    with open(f"/proc/{pid}/status") as file:
        status = dict(line.split(":\t", 1) for line in file if ":\t" in line)
    return status["Name"] == "kqhqd\n" and int(status["SigCgt"], 16) >> signal.SIGINT - 1 & 1
