"""The one parallel map: local processes by default, Dask when given a scheduler."""

import ctypes
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

import joblib

from mmdep.base.errors import InputError, import_extra
from mmdep.base.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from glibc's malloc.h
LARGEST_KEPT = 2**27  # keeping larger blocks fragments the heap: half as much memory again on long interviews


@dataclass(frozen=True)
class Compute:
    """Where work runs. None of it is a setting of the result."""

    jobs: int | None = None  # None: one per core
    device: str = "auto"
    cluster: str | None = None  # a Dask scheduler's address

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"--jobs must be 1 or more, not {self.jobs}.")

    def workers(self, tasks: int) -> int:
        return max(1, min(self.jobs or joblib.cpu_count(), tasks))

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task], description: str) -> Iterator[Result]:
        """`work` on each task, in order."""
        if not tasks:
            return
        with ExitStack() as stack:
            if self.cluster:
                distributed = import_extra("distributed", "cluster")
                try:
                    stack.enter_context(distributed.Client(self.cluster))
                except (OSError, ValueError) as error:
                    raise InputError(f"--cluster {self.cluster}: no Dask scheduler answers there ({error}).") from error
                # Scattered data dies with its worker, so arguments travel inside their task.
                stack.enter_context(joblib.parallel_config(backend="dask", n_jobs=-1, scatter=[]))
            else:
                stack.enter_context(joblib.parallel_config(backend="loky", n_jobs=self.workers(len(tasks))))
            results = joblib.Parallel(return_as="generator", max_nbytes=None)(map(joblib.delayed(work), tasks))
            yield from progress(results, description, len(tasks))


def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks to the kernel, which would zero them again at every training step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL("libc.so.6")
        if not libc.mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT):  # older releases refuse one so high
            libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)
