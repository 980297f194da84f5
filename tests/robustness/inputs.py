"""Inputs of any size, for the tests of limits, costs and names."""

import json
import os
import subprocess
import sys
from pathlib import Path

from kqtest import SOURCE

sys.path.append(str(SOURCE / "tests/cli/kqhqd"))
import samples  # noqa: E402  (kqhqd's made-up dumps)

LAB_SAMPLES = SOURCE / "tests/cli/kqlab/samples"
KERNEL = '__attribute__((amdgpu_kernel, visibility("protected"))) void'
MI50 = {"simd_count": 240, "simd_per_cu": 4, "array_count": 4, "simd_arrays_per_engine": 1,
        "cu_per_simd_array": 16, "lds_size_in_kb": 64, "gfx_target_version": 90006,
        "num_cp_queues": 24}


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def compile_for_mi50(path: Path, source: str) -> Path:
    subprocess.run([SOURCE / "scripts/compile-kernel", os.environ["KQ_CLANG"], "gfx906",
                    write(path.with_name("source.c"), source), path, "-O0"], check=True)
    return path


def code_object(path: Path, kernels: int) -> Path:
    """Each kernel comes with an argument, two variables and a relocation."""
    return compile_for_mi50(path, "".join(
        f"int v{i}, *p{i} = &v{i}; {KERNEL} k{i}(int a) {{}}\n" for i in range(kernels)))


def topology(path: Path, nodes: int) -> Path:
    for node in range(nodes):
        properties = {**MI50, "location_id": node << 3, "drm_render_minor": 128 + node}
        write(path / f"nodes/{node}/properties", "".join(f"{k} {v}\n" for k, v in properties.items()))
        write(path / f"nodes/{node}/gpu_id", f"{node + 1}\n")
    return path


def mqds(path: Path, queues: int) -> Path:
    return write(path, samples.mqds([busy_gpu(queues)]))


def busy_gpu(queues: int) -> samples.Gpu:
    """Four queues to a process, and none on an HQD."""
    return samples.Gpu(1, [samples.Queue(100 + i // 4, (i + 1) << 16, (i + 1) << 20, 2 * i, None)
                           for i in range(queues)])


def hqds(path: Path, gpus: int) -> Path:
    return write(path, samples.hqds(samples.Gpu(1 + i) for i in range(gpus)))


def dmesg(path: Path, copies: int) -> Path:
    return write(path, samples.DMESG * copies)


def scenario(path: Path, *queues: dict[str, object], events: int = 0, **top: object) -> Path:
    change = {"action": "priority", "queue": 0, "priority": 3, "delay_ns": 1}
    process = {"queues": queues, **({"events": [change] * events} if events else {})}
    return write(path, json.dumps({"schema": 1, "processes": [process], **top}))


def result(path: Path, points: int) -> Path:
    saved = json.loads((LAB_SAMPLES / "overlap-1.json").read_text())
    saved["points"] = [{**saved["points"][0], "condition": f"number {i}"} for i in range(points)]
    return write(path, json.dumps(saved))


def trace(path: Path, events: int) -> Path:
    return write(path, json.dumps({"traceEvents": [
        {"ph": "X", "name": "kernel", "pid": i // 4, "ts": i, "dur": 1} for i in range(events)]}))
