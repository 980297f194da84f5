"""Each test has a quick seeded size, and a full one when KQ_FULL is set."""

import os
import random
from typing import Sequence, TypeVar

Item = TypeVar("Item")
FULL = bool(os.environ.get("KQ_FULL"))


def sample(items: Sequence[Item], quick: int) -> Sequence[Item]:
    if FULL or len(items) <= quick:
        return items
    return random.Random(1).sample(list(items), quick)


def figure(text: str) -> None:
    print(f"# {text}", flush=True)
