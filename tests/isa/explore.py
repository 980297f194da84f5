#!/usr/bin/env python3
"""Compares more kernels with the CPU than the tests have time for. KQ_CLANG names the compiler."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

from compare import Build, Program, written_kernels
from random_kernels import random_kernels


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", metavar="TARGET")
    parser.add_argument("--seed", type=int, default=1, help="for the input and the first kernel")
    parser.add_argument("--random", type=int, metavar="N", help="N random kernels, not the written ones")
    parser.add_argument("--flags", default="-O2", help="for the GPU, as in --flags=-O0")
    parser.add_argument("--language", choices=["c", "cl", "hip"], default="c")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in DIR, and leave the files")
    args = parser.parse_args()

    source = random_kernels(range(args.seed, args.seed + args.random)) if args.random else written_kernels()
    failed = False
    with tempfile.TemporaryDirectory() as temporary:
        program = Program(source, args.keep or Path(temporary), args.seed)
        for target in args.targets:
            try:
                problems = list(program.differences(program.interpret(Build(target, args.flags, args.language))))
            except AssertionError as error:
                problems = [str(error)]
            print(f"{target} {args.flags}:", "\n  ".join(["", *problems]) or "same as the CPU", flush=True)
            failed |= bool(problems)
    return failed


if __name__ == "__main__":
    sys.exit(main())
