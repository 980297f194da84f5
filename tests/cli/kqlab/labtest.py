"""What kqlab's tests share."""

import json
from pathlib import Path
from typing import Any, Optional, Sequence

import kqtest

KQLAB = kqtest.tool("kqlab")
SAMPLES = Path(__file__).resolve().parent / "samples"
BRIEFLY = ("--repeats", "1", "--window", "10")
MS = 1_000_000
HOSTILE = "=a\"b'c`touch pwned`$(touch pwned)<script>alert(1)</script>&amp;,\n\x1b[31m%s%n KQLABEL0 µ"

Json = dict[str, Any]


def lab(*args: Any, gpu: str = "mi300x", quirks: Sequence[str] = (),
        options: Sequence[Any] = ()) -> list[Any]:
    """The command line for kqlab on a simulated GPU."""
    flags = [word for quirk in quirks for word in ("--quirk", quirk)]
    return kqtest.on_sim(KQLAB, *args, gpu=gpu, options=[*flags, *options])


def scenario(*queues: Json, events: Optional[list[Json]] = None, **top: Any) -> Json:
    """One process with these queues, and nothing that a test did not ask for."""
    process = {"queues": list(queues), **({"events": events} if events else {})}
    return {"schema": 1, "probe_ns": 0, "count_cus": False, "window_ns": 10 * MS,
            "processes": [process], **top}


def sample(name: str) -> Json:
    return json.loads((SAMPLES / name).read_text())


def point(result: Json, **inputs: Any) -> Json:
    (found,) = [p for p in result["points"] if inputs.items() <= p.items()]
    return found


class TestCase(kqtest.TestCase):
    def measure(self, *args: Any, **machine: Any) -> Json:
        return self.run_json(lab(*args, "--json", **machine))

    def save(self, content: Any, name: str = "input.json") -> Path:
        path = self.scratch() / name
        text = json.dumps(content) if isinstance(content, (dict, list)) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def assert_near(self, actual: float, expected: float, share: float = 0.03) -> None:
        self.assertAlmostEqual(actual, expected, delta=share * expected)
