"""Shares jobs out among processes."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import TypeVar

from tqdm import tqdm

from fastobj_predictor.support.log import log_to_terminal

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def in_processes(work: Callable[[Job], Outcome], jobs: Sequence[Job], processes: int) -> Iterator[tuple[int, Outcome]]:
    """Each job's number and outcome, as they finish. An error in any one ends them all at once."""
    if min(processes, len(jobs)) == 1:
        yield from enumerate(map(work, jobs))
        return
    others = set(multiprocessing.active_children())
    # Forking would copy the locks of OpenCV's threads.
    with ProcessPoolExecutor(min(processes, len(jobs)), multiprocessing.get_context("spawn"), _start_worker) as pool:
        try:
            numbers = {pool.submit(work, job): number for number, job in enumerate(jobs)}
            for future in as_completed(numbers):
                yield numbers.pop(future), future.result()
        except BaseException:  # a pool would otherwise finish its jobs before an error or Ctrl-C took effect
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _start_worker() -> None:
    log_to_terminal()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a terminated worker would leak
