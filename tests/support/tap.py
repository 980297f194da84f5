"""tap.py TEST_FILE [NAME_PART]: runs a unittest module and reports in TAP, for Meson."""

import importlib
import signal
import sys
import unittest
from pathlib import Path


def each_case(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from each_case(item)
        else:
            yield item


class TapResult(unittest.TestResult):
    count = 0

    def report(self, status, test, note=""):
        self.count += 1
        print(f"{status} {self.count} - {str(test).replace('#', '')}{note}", flush=True)

    def report_failure(self, test, error):
        print(f"{test}\n{self._exc_info_to_string(error, test)}", file=sys.stderr)
        self.failures.append((test, ""))
        self.report("not ok", test)

    addError = addFailure = report_failure

    def addSuccess(self, test):
        self.report("ok", test)

    def addSkip(self, test, reason):
        self.report("ok", test, f" # SKIP {reason}")

    def addSubTest(self, test, subtest, error):
        if error:
            self.report_failure(subtest, error)


def stop_ignoring_signals():
    """nohup and a shell's & leave these ignored, and the programs under test would inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def main():
    stop_ignoring_signals()
    path = Path(sys.argv[1]).resolve()
    wanted = sys.argv[2] if len(sys.argv) > 2 else ""
    sys.path.insert(0, str(path.parent))
    found = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(path.stem))
    result = TapResult()
    unittest.TestSuite(case for case in each_case(found) if wanted in case.id()).run(result)
    print(f"1..{result.count}")
    return 0 if result.count and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
