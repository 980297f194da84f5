"""Counts what a program executes, less the simulator's shim and less its waiting."""

import re
from collections import Counter, defaultdict
from pathlib import Path

SHIM = "libkqsim-shim.so"
# Counting stops inside these. None may call another, which would start it again.
WAITS = ["kq_queue_wait", "wait_by_hand*", "rocr::core::*Signal::WaitRelaxed(*)",
         "rocr::core::Signal::WaitAny*)"]
ALLOCATORS = re.compile(r"(malloc|calloc|realloc|aligned_alloc|posix_memalign|memalign)(@.*)?")
EVENT_NAMES = {"Ir": "instructions", "Ge": "atomics", "sysCount": "system_calls"}


def command(directory: Path) -> list[str]:
    """What to put before a program, so that its dumps go to that directory."""
    return ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={directory}/dump",
            "--compress-strings=no", "--compress-pos=no", "--collect-bus=yes",
            "--collect-systime=yes", *(f"--toggle-collect={wait}" for wait in WAITS),
            "--collect-atstart=yes"]


def read_dump(text: str) -> tuple[str, Counter[str]]:
    """Its name and its counts. A call into the shim is taken off with all that it called."""
    header = dict(re.findall(r"^(events|totals|desc: Trigger): (.*)$", text, re.M))
    events = [EVENT_NAMES.get(event, event) for event in header["events"].split()]
    counts = Counter(dict(zip(events, map(int, header["totals"].split()))))
    state = {"ob": "", "cob": "", "cfn": ""}
    lines = iter(text.splitlines())
    for line in lines:
        key, _, value = line.partition("=")
        if key in state:
            state[key] = value
        elif key == "calls":
            costs = dict(zip(events, map(int, next(lines).split()[1:])))
            if not state["ob"].endswith(SHIM):
                if state["cob"].endswith(SHIM):
                    counts.subtract(costs)
                elif ALLOCATORS.fullmatch(state["cfn"]):
                    counts["allocations"] += int(value.split()[0])
            state["cob"] = ""
    return header["desc: Trigger"].removeprefix("Client Request: "), counts


def read_dumps(directory: Path) -> dict[str, list[Counter[str]]]:
    dumps = defaultdict(list)
    for path in directory.glob("dump.*"):
        name, counts = read_dump(path.read_text(errors="replace"))
        dumps[name].append(counts)
    return dumps
