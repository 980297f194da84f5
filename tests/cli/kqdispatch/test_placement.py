"""Where queues ran, on machines whose true answer is known."""

import json
import re

from dispatching import (FIRST_COMMAND, FOUR_BY_FOUR, KQDISPATCH, DispatchTest, calls, column,
                         hqds_of, quirks)


class Table(DispatchTest):
    def test_the_first_command_shows_four_hqds_with_eight_cus_each(self) -> None:
        done = self.run_command([KQDISPATCH, "--sim", *FIRST_COMMAND])
        heading, table, sentence = done.stdout.strip().split("\n\n")
        names, *rows = [re.split(r"\s{2,}", line.strip()) for line in table.splitlines()]
        rows = [dict(zip(names, row, strict=True)) for row in rows]
        self.assertEqual([row["Queue ID"] for row in rows], ["0", "1", "2", "3"])
        self.assertEqual([row["CUs used"] for row in rows], ["8"] * 4)
        self.assertEqual(len({(row["Pipe"], row["HQD"]) for row in rows}), 4)
        self.assertRegex(heading, r"gfx942.*\(simulated\)")
        self.assertEqual(sentence, "4 queues used 8 CUs each and ran on 4 different HQDs, "
                                   "all resident at once (simulated).")
        self.assertEqual(done.stderr, "")

    def test_a_parked_queue_is_named_and_not_waited_for(self) -> None:
        words = ("--queues", 2, "--percentage", 0, "--percentage", 50)
        self.assertIn("1 queue is parked", self.dispatch(*words).stdout)
        result = self.result(*words)
        self.assertEqual(column(result, "completed"), [0, 1])
        self.assertEqual(column(result, "cus_used"), [None, 304])
        self.assertEqual(result["queues"][0]["placement"], [])
        self.assertIn("No queue ran", self.dispatch("--percentage", 0).stdout)


class Driver(DispatchTest):
    def test_four_queues_are_created_and_go_before_their_buffers(self) -> None:
        log = self.scratch() / "log"
        self.dispatch(*FIRST_COMMAND, sim=["--log", log])
        names = [line.split()[1] for line in log.read_text().splitlines()]
        self.assertEqual(names.count("CREATE_QUEUE"), 4)
        self.assertEqual(names.count("DESTROY_QUEUE"), 4)
        last_destroy = len(names) - names[::-1].index("DESTROY_QUEUE")
        self.assertNotIn("FREE_MEMORY_OF_GPU", names[:last_destroy])
        self.assertIn("FREE_MEMORY_OF_GPU", names[last_destroy:])

    def test_repeated_values_go_round_and_reach_the_driver(self) -> None:
        log = self.scratch() / "log"
        result = self.result("--processes", 2, "--queues", 2, "--priority", 0, "--priority", 15,
                             "--priority", 9, "--cu-mask", "0XFF", "--cu-mask", "se:0,2",
                             "--ring-packets", 64, gpu="mi210", sim=["--log", log])
        self.assertEqual(column(result, "priority"), [0, 15, 9, 0])
        self.assertEqual(column(result, "cus_used"), [8, 26, 8, 26])
        created = calls(log, "CREATE_QUEUE")
        self.assertEqual([int(re.search(r"priority=(\d+)", line)[1]) for line in created],
                         [0, 15, 9, 0])
        self.assertEqual([int(line.split()[0]) for line in created], column(result, "pid"))
        self.assertEqual(column(result, "ring_packets"), [64] * 4)

    def test_the_ids_that_the_driver_gives_are_believed(self) -> None:
        result = self.result("--queues", 2, "--no-probe", sim=quirks("queue-id-base=40"))
        self.assertEqual(column(result, "queue_id"), [40, 41])

    def test_host_pids_are_found_in_a_container(self) -> None:
        plain = self.result("--processes", 2, "--no-probe")
        self.assertEqual(column(plain, "host_pid"), column(plain, "pid"))
        contained = self.result("--processes", 2, "--no-probe", sim=quirks("host-pids"))
        hosts = set(column(contained, "host_pid"))
        self.assertEqual(len(hosts - {None} - set(column(contained, "pid"))), 2)


class Placement(DispatchTest):
    def test_four_by_four_has_equal_ids_on_sixteen_hqds(self) -> None:
        for _ in range(3):
            result = self.result(*FOUR_BY_FOUR)
            self.assertEqual(column(result, "queue_id"), [0, 1, 2, 3] * 4)
            self.assertEqual(len(set().union(*map(hqds_of, result["queues"]))), 16)
            self.assertFalse(result["oversubscribed"])
            self.assertLessEqual({"queues": 16, "distinct_queue_ids": 4, "distinct_hqds": 16,
                                  "peak_resident": 16, "peak_processes": 4, "shared_hqds": 0}.items(),
                                 result["summary"].items())
        for queue in result["queues"]:
            order = [(at["xcc"], at["start_ns"]) for at in queue["placement"]]
            self.assertEqual(order, sorted(order))
            self.assertEqual({xcc for xcc, _ in order}, set(range(8)))

    def test_four_by_four_oversubscribes_a_radeon(self) -> None:
        done = self.dispatch(*FOUR_BY_FOUR, "--json", gpu="rx7900xtx")
        result = json.loads(done.stdout)
        self.assertIn("oversubscribed: 16 queues for 8 HQDs", done.stderr)
        self.assertTrue(result["oversubscribed"])
        self.assertEqual(result["summary"]["peak_resident"], 8)
        self.assertGreater(result["summary"]["shared_hqds"], 0)

    def test_too_many_processes_oversubscribe_the_vmids(self) -> None:
        done = self.dispatch("--processes", 9, "--json", gpu="mi50")
        self.assertIn("9 processes for 8 VMIDs", done.stderr)
        self.assertEqual(json.loads(done.stdout)["summary"]["peak_processes"], 8)

    def test_an_ignored_mask_is_seen(self) -> None:
        for extra in ((), ("no-debugfs",)):
            done = self.dispatch(*FIRST_COMMAND, "--json", sim=quirks("ignore-cu-mask", *extra),
                                 status=3)
            self.assertEqual(column(json.loads(done.stdout), "cus_used"), [304] * 4)
            self.assertIn("304 CUs, but its mask allows 8", done.stderr)

    def test_hqds_keyed_by_queue_id_are_seen(self) -> None:
        for extra in ((), ("no-debugfs",)):
            summary = self.result(*FOUR_BY_FOUR, sim=quirks("hqd-by-queue-id", *extra))["summary"]
            self.assertEqual((summary["distinct_hqds"], summary["shared_hqds"]), (4, 4))

    def test_processes_that_take_turns_are_seen(self) -> None:
        summary = self.result("--processes", 2, "--queues", 2,
                              sim=quirks("one-process-at-a-time"))["summary"]
        self.assertEqual((summary["peak_processes"], summary["peak_resident"]), (1, 2))

    def test_an_unsafe_mask_runs_as_it_did_on_a_real_mi300x(self) -> None:
        result = self.result("--queues", 3, "--allow-unsafe-mask", "--cu-mask", "0x1",
                             "--cu-mask", "0xf", "--cu-mask", "0,8,16,24")
        self.assertEqual(column(result, "cus_used"), [267, 156, 270])

    def test_chosen_ids(self) -> None:
        result = self.result(*FOUR_BY_FOUR, "--queue-ids", 216)
        self.assertEqual(column(result, "queue_id"), list(range(216, 232)))
        self.assertEqual(result["summary"]["distinct_hqds"], 16)

    def test_debugfs_agrees_with_the_probe(self) -> None:
        result = self.result("--processes", 2, "--queues", 2, "--debugfs", sim=quirks("host-pids"))
        for queue in result["queues"]:
            self.assertEqual(queue["debugfs"], "agrees")
            self.assertEqual(hqds_of(queue, "debugfs"), hqds_of(queue))
        self.assert_refused(["--debugfs"], "root", status=1, sim=quirks("no-debugfs"))


class Trace(DispatchTest):
    def test_it_holds_every_dispatch_and_each_queues_hqd(self) -> None:
        path = self.scratch() / "trace.json"
        result = self.result("--processes", 2, "--queues", 2, "--kernel", "spin", "--grid", 64,
                             "--dispatches", 5, "--trace", path)
        trace = json.loads(path.read_text())
        self.assertTrue(trace["otherData"]["simulated"])
        named = {(event["pid"], event["args"]["name"]): event["tid"]
                 for event in trace["traceEvents"] if event["name"] == "thread_name"}
        for queue in result["queues"]:
            work, places = ([event for event in trace["traceEvents"] if event["ph"] == "X" and
                             event["tid"] == named[queue["pid"], f"queue {queue['queue_id']} {kind}"]]
                            for kind in ("work", "placement"))
            self.assertEqual([event["name"] for event in work], ["spin"] * 5)
            for event, following in zip(work, work[1:]):
                self.assertGreaterEqual(event["dur"], 99)
                self.assertLessEqual(event["ts"] + event["dur"], following["ts"] + 0.01)
            at = queue["placement"][0]
            self.assertEqual(places[0]["name"], f"pipe {at['pipe']} HQD {at['hqd']} VMID {at['vmid']}")
