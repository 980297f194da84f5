"""Every GPU, every failure, and the driver's limits."""

from collections import Counter

import test_kernels
from dispatching import TARGETS, DispatchTest, calls, column


class EveryGpu(test_kernels.KernelTest):
    def test_users_kernels_match_the_cpu(self) -> None:
        for gpu in TARGETS:
            for level in ("-O0", "-O2"):
                self.check_samples(gpu, level)

    def test_masks_and_placement(self) -> None:
        for gpu in TARGETS:
            with self.subTest(gpu):
                result = self.result("--queues", 2, "--cu-mask", "0xff", "--cu-mask", "se:1",
                                     "--debugfs", "--window", 10, "--kernel", "memory", gpu=gpu)
                self.assertEqual(column(result, "cus_used"), column(result, "cus_predicted"))
                self.assertEqual(column(result, "debugfs"), ["agrees"] * 2)


class Limits(DispatchTest):
    def test_32_processes_with_8_queues_each(self) -> None:
        result = self.result("--processes", 32, "--queues", 8, gpu="mi50")
        self.assertEqual(column(result, "completed"), [1] * 256)
        self.assertEqual(result["summary"]["peak_resident"], 24)

    def test_every_queue_that_the_driver_allows(self) -> None:
        for gpu, limit in (("mi50", 127), ("mi300x-cpx", 255)):
            result = self.result("--queues", limit, "--no-probe", gpu=gpu)
            self.assertEqual(column(result, "queue_id"), list(range(limit)))
            self.assertEqual(column(result, "completed"), [1] * limit)
            self.assert_refused(["--queues", limit + 1], str(limit), gpu=gpu)

    def test_a_policy_without_turns_refuses_the_25th_queue(self) -> None:
        for policy in (1, 2):
            self.assert_refused(["--queues", 25], "sched_policy", status=1, gpu="mi50",
                                sim=["--sched-policy", policy])


class Failures(DispatchTest):
    def test_each_ioctl_failing_in_turn_gives_a_clear_error(self) -> None:
        log = self.scratch() / "log"
        words = ("--cu-mask", "0xff", "--kernel", "memory", "--grid", 64, "--window", 1)
        self.dispatch(*words, gpu="mi50", sim=["--log", log])
        counts = Counter(line.split()[1] for line in log.read_text().splitlines())
        for name in ("ACQUIRE_VM", "ALLOC_MEMORY_OF_GPU", "MAP_MEMORY_TO_GPU", "CREATE_EVENT",
                     "CREATE_QUEUE", "SET_CU_MASK", "DESTROY_QUEUE"):
            self.assertIn(name, counts)
            for nth in range(1, counts[name] + 1):
                with self.subTest(name, nth=nth):
                    self.assert_refused(words, status=1, gpu="mi50",
                                        sim=["--fail", f"{name}:EIO:{nth}", "--log", log])
                    created = [line for line in calls(log, "CREATE_QUEUE") if line.endswith("-> 0")]
                    self.assertEqual(len(calls(log, "DESTROY_QUEUE")), len(created))
