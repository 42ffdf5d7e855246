"""Hands the missing replicates to joblib in short tasks, and saves each result as it arrives."""

import math
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from tqdm import tqdm

from ratecheck.runner.fingerprint import Fingerprint
from ratecheck.runner.shipping import pack
from ratecheck.runner.tally import Tally
from ratecheck.runner.worker import Job, Task, one_blas_thread, run_task

# A task is what a crash loses, and it costs a file: it grows with the run, from half a second to half a minute.
SHORTEST_TASK, LONGEST_TASK, TASK_SHARE_OF_RUN = 0.5, 30.0, 0.01
LARGEST_TASK_VALUES = 100_000  # keeps memory flat when replicates are very cheap


class Pool:
    """Workers start only when there is something to compute."""

    def __init__(
        self, job: Job, fingerprint: Fingerprint, *, jobs: int, threads: bool, scheduler: str | None
    ) -> None:
        self._job, self._fingerprint = job, fingerprint
        self._jobs, self._threads, self._scheduler = jobs, threads, scheduler
        self._stack = ExitStack()
        self._workers = 0

    def close(self) -> None:
        self._stack.close()

    def fill(
        self,
        tallies: Sequence[Tally],
        *,
        progress: bool,
        inspect: Callable[[Tally], None],
        deadline: float = math.inf,
    ) -> None:
        """Compute what the tallies lack, or as much as the deadline allows."""
        work = [(tally, *run) for tally in tallies for run in tally.missing()]
        remaining = sum(len(replicates) for *_, replicates in work)
        if not remaining:
            return
        self._workers = self._workers or self._start()
        by_index, total = {tally.index: tally for tally in tallies}, sum(t.replicates for t in tallies)
        parallel = Parallel(batch_size=1, return_as="generator_unordered")
        pieces = parallel(map(delayed(run_task), self._tasks(work, remaining, deadline)))
        try:
            with tqdm(
                total=total, initial=total - remaining, unit=" replicates", disable=not progress
            ) as bar:
                for piece in pieces:
                    by_index[piece.index].add(piece)
                    inspect(by_index[piece.index])
                    bar.update(piece.done.shape[1])
        except BrokenExecutor as error:
            raise ChildProcessError("a worker was killed, perhaps for lack of memory.") from error
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib's, that tasks were cancelled
                pieces.close()

    def _tasks(
        self, work: list[tuple[Tally, list[int], range]], remaining: int, deadline: float
    ) -> Iterator[Task]:
        for tally, lanes, replicates in work:
            largest = LARGEST_TASK_VALUES / (len(lanes) * len(tally.group.checkpoints))
            while replicates and time.time() < deadline:
                elapsed = time.time() - self._job.started
                seconds = min(max(SHORTEST_TASK, TASK_SHARE_OF_RUN * elapsed), LONGEST_TASK)
                fitting = seconds / tally.seconds_each if tally.seconds_each else 1
                size = max(1, int(min(fitting, largest, remaining / (2 * self._workers))))
                yield Task(self._job, tally.index, tally.group, lanes, replicates[:size])
                remaining -= len(replicates[:size])
                replicates = replicates[size:]

    def _start(self) -> int:
        enter = self._stack.enter_context
        options: dict[str, Any]
        if self._scheduler is None and (self._threads or effective_n_jobs(self._jobs) == 1):
            enter(one_blas_thread())
            for function in self._fingerprint.caches:  # as in a new process: one may hold an old data file
                function.cache_clear()
            stop = threading.Event()
            self._stack.callback(stop.set)
            self._job = replace(self._job, stop=stop)
            options = {"backend": "threading"}
        else:
            assert callable(self._job.simulate)
            parcel = pack(self._job.simulate, self._fingerprint, remote=self._scheduler is not None)
            self._job = replace(self._job, simulate=parcel)
            options = self._process_options()
        enter(parallel_config(n_jobs=self._jobs, **options))
        return effective_n_jobs(self._jobs)

    def _process_options(self) -> dict[str, Any]:
        if self._scheduler is not None:
            from ratecheck.runner.cluster import connect

            return {"backend": self._stack.enter_context(connect(self._scheduler))}
        # joblib reuses workers while these arguments stay the same, so they name all that a worker inherits.
        inherited = hash((tuple(self._fingerprint.packages.items()), os.getcwd(), tuple(os.environ.items())))
        start = {"initializer": _follow_parent, "initargs": (os.getpid(), inherited)}
        return {"backend": "loky", "inner_max_num_threads": 1, **start}


def _follow_parent(parent: int, _inherited: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive a parent that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:  # on Windows a launcher stands between them
        threading.Thread(target=watch, daemon=True).start()
