"""joblib's Dask backend, fitted to long runs on clusters that grow and lose workers."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

try:
    from distributed import Client
except ImportError as error:
    raise ValueError('scheduler: needs the dask extra; in the checkout, run pip install ".[dask]"') from error

from joblib._dask import DaskDistributedBackend

CONNECT_SECONDS = 10


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int | None) -> int:
        # At 1 joblib would compute on this machine, and a batch queue may not have started the workers yet.
        return max(2, n_jobs or 0, sum(self.client.nthreads().values()))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        # joblib is not told when Dask gives up on a task that keeps killing workers, and would wait for ever.
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: callback(done.exception()) if done.exception() else None)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise ChildProcessError(f"the cluster lost a task: {out}") from out
        return super().retrieve_result_callback(out)


@contextmanager
def connect(address: str) -> Iterator[DaskDistributedBackend]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"scheduler: no Dask scheduler answers at {address} ({error})") from error
    with client:
        if not client.nthreads():
            print(f"The cluster at {address} has no workers yet; waiting for them.", file=sys.stderr)
        yield _Backend(client=client)
