"""The memory, descriptors and kernel buffers that a process holds."""

import collections
import contextlib
import os
import re
import time
from pathlib import Path

from harness import TOP

HEAP_REPORT = TOP / "build/tests/workloads/heap_report.so"
# malloc keeps up to 240 KiB of freed blocks for each thread, and takes minutes to gather them.
NO_THREAD_CACHES = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0"
# The files of a task that may stay open are those up to FILE_IO in enum task_file.
TASK_FILES = re.findall(r"^\tFILE_(\w+),", (TOP / "src/sources/tasks/kept_files.h").read_text(), re.M)
KEPT_NAMES = "|".join(TASK_FILES[:TASK_FILES.index("IO") + 1]).lower()
KEPT_FILE = rf"(/proc)?/\d+/(task/\d+/)?({KEPT_NAMES})( \(deleted\))?"
MAX_KEPT_FILES = 1024
MACHINE_FILE = r"/proc/(\d+/net/|[a-z]).*"

# Anonymous memory in KiB, with and without the free blocks of the heap.
Usage = collections.namedtuple("Usage", "resident in_use descriptors mappings")


def count_descriptors(pid):
    """Without the files of the tasks that ran recently, which have a limit of their own. One descriptor
    for each of the machine's files is free too: a rule that reads every 10 s may not have opened it yet."""
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    kept = sum(bool(re.fullmatch(KEPT_FILE, target)) for target in targets)
    assert kept <= MAX_KEPT_FILES + 1  # and one that is being read
    return len(targets) - kept - len({target for target in targets if re.fullmatch(MACHINE_FILE, target)})


def anonymous_kib(smaps):
    return sum(map(int, re.findall(r"^(?:Anonymous|Swap): +(\d+)", smaps, re.M)))


class Meter:
    """Measures the one program that is started with its `prefix`."""

    def __init__(self, fifo):
        os.mkfifo(fifo)
        self.fifo = fifo
        self.prefix = ["env", NO_THREAD_CACHES, f"LD_PRELOAD={HEAP_REPORT}", f"HEAP_REPORT={fifo}"]

    def heap_in_use(self):
        """The line is empty if the FIFO was opened just as the last report ended."""
        while True:
            with self.fifo.open() as reports:
                if line := reports.readline():
                    return int(line)

    def look(self, pid):
        time.sleep(0.003)
        smaps = Path(f"/proc/{pid}/smaps").read_text()
        descriptors = count_descriptors(pid)
        heap = "".join(re.findall(r"\[heap\]$.*?^VmFlags", smaps, re.M | re.S))
        resident = anonymous_kib(smaps)
        return Usage(resident, resident - anonymous_kib(heap) + self.heap_in_use(), descriptors,
                     smaps.count("anon_inode"))

    def usage_of(self, pid):
        """The minimum of several readings, since a sample holds files and threads for a moment."""
        return Usage(*map(min, zip(*(self.look(pid) for _ in range(20)))))
