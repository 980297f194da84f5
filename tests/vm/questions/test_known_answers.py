"""kqsim beside answers recorded from Debian's Linux 6.1 and 6.12, for when no VM is at hand."""

import kqtest
from comparison import TOPICS, Setup, ask_kqsim

BOTH_KERNELS = """
88-byte arguments: ok
priority 16: EINVAL
percentage 101: EINVAL
type 9: errno 524
ring size 3072: EINVAL
ring 256 bytes into its page: ok
ring in user memory: ok
no EOP: ok
save size and area a page more: ok
mask 0x3ff: ok; masks 3 3 1 1 1 1 1 1, priority 7, pipe priority 1, ring of 4096
mask of 8 bits: EINVAL
priority 11: ok; masks 1 1 1 1 1 1 1 1, priority 11, pipe priority 2, ring of 4096
update of an unknown queue: EFAULT
destroy again: EINVAL
ALLOC before ACQUIRE_VM: ENODEV
CREATE_QUEUE before ACQUIRE_VM: ESRCH
ACQUIRE_VM, a dup of the file: ok
ACQUIRE_VM, a second open: EBUSY
child, parent's kfd file: EBADF
child, parent's render file: EINVAL
UPDATE_QUEUE after close and open: ok
mmap through another render file: EACCES
a used address: ALLOC ok, MAP EINVAL
FREE of a mapped buffer: EBUSY
mmap of 4096 doorbell bytes: EINVAL
SDMA, then AQL: IDs 0 and 1, doorbell bytes 2048 and 0
FREE of the event page: EPERM
wait, interrupted: EINTR, result 2
barrier at percentage 0: timeout, signal 1
unmapped signal: event, address 0x123456000, its gpu_id
"""
# The question, then the answers of 6.1 and of 6.12.
BY_KERNEL = [
    ("version", "1.11", "1.17"),
    ("percentage 256", "EINVAL", "ok"),
    ("ring size 4096 in two pages", "ok", "EINVAL"),
    ("write index in two pages", "ok", "EINVAL"),
    ("EOP size 2048", "ok", "EINVAL"),
    ("stack a page more", "ok", "EINVAL"),
    ("save area a page more", "ok", "EINVAL"),
    ("no save area", "ok", "EINVAL"),
    ("update to a ring larger than its mapping", "ok", "EFAULT"),
    ("UNMAP of a live queue's ring", "ok", "EBUSY"),
    ("RUNTIME_ENABLE with a queue", "ENOTTY", "EEXIST"),
]
BY_POLICY = ["""
queue 16: ok; runlist of 4 processes and 16 queues
queue 25: ok; runlist of 5 processes and 25 queues, looping
process 14: ok; runlist of 14 processes and 14 queues, looping
ID 216: ENOSPC after 127 fillers
""", """
queue 25: EPERM; runlist of 5 processes and 24 queues
process 13: EPERM; runlist of 12 processes and 12 queues
""", """
process 3, queue 1: ID 1, doorbell byte 8, doorbell word 0x2802, pipe 1, HQD 5, VMID 6
queue 25: EBUSY; runlist of 0 processes and 0 queues
process 14: ENOSPC; runlist of 0 processes and 0 queues
ID 216: EBUSY after 24 fillers
"""]
CHILDREN = """
close of a kfd file, and of another render file: queues stop for 0 ms
close of a dup of the render file: queues stop for 100 ms
fork and exit: queues stop for 100 ms
fork and exec: queues stop for 100 ms
system(): queues stop for 100 ms
fork and exec after that: queues stop for 0 ms
a dead process whose child has /dev/kfd: queue is in sysfs, is not in mqds
once the child has ended: gone
"""


def answers(setup: Setup, topics: tuple[str, ...]) -> dict[str, str]:
    return dict(line.partition(": ")[::2] for line in ask_kqsim(setup, topics).lines)


class KnownAnswers(kqtest.TestCase):
    def check(self, setup: Setup, topics: tuple[str, ...], lines: str) -> None:
        known = dict(line.split(": ", 1) for line in lines.strip().splitlines())
        given = answers(setup, topics)
        self.assertEqual({question: given.get(question) for question in known}, known)

    def test_both_kernels(self) -> None:
        topics = (*TOPICS[3:9], "packets")
        for column, linux in enumerate(["6.1", "6.12"], start=1):
            with self.subTest(linux):
                self.check(Setup(linux), topics, BOTH_KERNELS + "\n".join(
                    f"{row[0]}: {row[column]}" for row in BY_KERNEL))

    def test_policies(self) -> None:
        for policy, lines in enumerate(BY_POLICY):
            with self.subTest(policy=policy):
                self.check(Setup(policy=policy), TOPICS[:3], lines)

    def test_children(self) -> None:
        self.check(Setup(), ("evictions", "dead-process"), CHILDREN)
