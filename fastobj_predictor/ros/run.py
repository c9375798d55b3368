"""The life of a node's process: start, spin, and a quiet end at any moment."""

import ctypes
import gc
import logging
import os
import pkgutil
import platform
import signal
import sys
from pathlib import Path

from fastobj_predictor.errors import InputError
from fastobj_predictor.support.log import log

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
KEPT_BYTES = 32 << 20  # the most that glibc allows; a 4K image fits


class _Stop:
    """Answers Ctrl-C and SIGTERM as suits the phase that the process is in."""

    def __init__(self) -> None:
        self.asked, self.phase = False, "loading"
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)

    def _handle(self, *_: object) -> None:
        if self.phase == "loading":  # there is nothing to clean up, and the compiler may swallow an exception
            os._exit(0)
        interrupt, self.asked = self.phase == "starting" and not self.asked, True  # a callback may finish
        if interrupt:
            raise KeyboardInterrupt


def run(node_class: str) -> None:
    """Run the node "module:Class" until it is told to stop. It must have a timer, which is what wakes it then.

    If the class has a static `prepare`, that is called first, before DDS is.
    """
    stop = _Stop()
    # The matrices are tiny, and OpenBLAS's threads would spin after each product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _spin(node_class, stop)
    except BaseException as error:
        if stop.asked:  # compiled modules turn an interrupt during their import into errors of their own
            return
        if isinstance(error, InputError):
            sys.exit(f"{Path(sys.argv[0]).name}: {error}")
        if isinstance(error, ModuleNotFoundError):
            sys.exit(f"{Path(sys.argv[0]).name}: {error} in {sys.executable}: see Install in docs/robot.md")
        raise


def settle_memory() -> None:
    """Give back what the start freed, and keep what each image needs."""
    gc.freeze()  # a full collection over numba's objects would cost several frames
    if platform.libc_ver()[0] == "glibc":
        # Left alone, it may return an image's buffers to the kernel each time: 2 ms of page faults at 720p.
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)
        libc.mallopt(_M_MMAP_THRESHOLD, KEPT_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, 4 * KEPT_BYTES)


class _ToRos(logging.Handler):
    """Passes the library's warnings on to ROS's log."""

    def emit(self, record: logging.LogRecord) -> None:
        from rclpy.logging import get_logger

        get_logger(record.name).warning(record.getMessage())


def _spin(node_class: str, stop: _Stop) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    log.addHandler(_ToRos())
    make_node = pkgutil.resolve_name(node_class)
    if hasattr(make_node, "prepare"):
        make_node.prepare()
    stop.phase = "starting"
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(" ".join(str(error).split())) from None
    node = None
    try:
        executor = SingleThreadedExecutor()
        node = make_node()
        stop.phase = "running"
        executor.add_node(node)
        settle_memory()
        while not stop.asked:
            executor.spin_once()
    finally:
        stop.phase = "ending"
        if node:  # left to the interpreter's exit, it would be freed under DDS's running threads
            node.destroy_node()
        rclpy.try_shutdown()
