"""A GPU reset ends a wait at once, and is named."""

from kqtest import BUILD, TestCase, on_sim, tool

ENDLESS = f"{BUILD}/tests/robustness/endless.co:endless"


class Reset(TestCase):
    def test_a_reset_is_told_from_a_timeout_on_both_drivers(self) -> None:
        """One queue too many forces a preemption, which a GPU that cannot save waves fails."""
        for linux in ("6.1", "6.12"):
            with self.subTest(linux):
                command = on_sim(tool("kqdispatch"), "--queues", 25, "--no-probe", "--grid", 1,
                                 "--kernel", ENDLESS, "--timeout", 100, gpu="mi50",
                                 options=["--linux", linux, "--quirk", "no-cwsr",
                                          "--module-param", "queue_preemption_timeout_ms=100"])
                self.assertRegex(self.run_command(command, 1).stderr, "kqdispatch: .*GPU was reset")
