"""The real nodes as child processes, cut off from every other ROS system, and a node from which to work them."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import psutil
import rclpy
import yaml
from ament_index_python.packages import get_package_prefix, get_package_share_path
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import ListParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.encodings import stamp_ns

PACKAGE = "fastobj_predictor"
START_S = 300.0  # a first start compiles, on a slow machine for minutes
ANSWER_S = 20.0
AGAIN_S = 2.0  # DDS loses a service's answer if the server has not yet discovered the client
LAST_WORDS_S = 1.0  # for what a failed child published before it ended
_PR_SET_PDEATHSIG = 1  # from linux/prctl.h
# Each of these would bring UDP back.
_NETWORK = ("ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS")


def isolate() -> None:
    """Keep this process and its children on shared memory, in a domain of their own."""
    profile = str(get_package_share_path(PACKAGE) / "config" / "fastdds_local.xml")
    os.environ.update(FASTRTPS_DEFAULT_PROFILES_FILE=profile, FASTDDS_DEFAULT_PROFILES_FILE=profile)
    os.environ.update(RMW_IMPLEMENTATION="rmw_fastrtps_cpp", ROS_DOMAIN_ID=str(101 + os.getpid() % 130))
    for name in _NETWORK:
        os.environ.pop(name, None)


class Rig:
    """A context manager that ends what it started. Its node and its children share a namespace of their own."""

    def __init__(self) -> None:
        isolate()
        self._context = rclpy.Context()
        self._context.init([])
        self.namespace = f"/rig_{os.urandom(4).hex()}"
        self.node = rclpy.create_node("rig", namespace=self.namespace, context=self._context)
        self.executor = SingleThreadedExecutor(context=self._context)
        self.executor.add_node(self.node)
        self._children: list[subprocess.Popen[bytes]] = []
        self._statuses: dict[str, Any] = {}
        self._reported_ns: dict[str, int] = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *_: object) -> None:
        for child in list(self._children):
            self.stop(child)
        self.executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def start(
        self,
        program: str | Sequence[str],
        remap: Sequence[str] = (),
        log: IO[Any] | int | None = None,
        **parameters: Any,
    ) -> "subprocess.Popen[bytes]":
        """Start one of the package's executables by its name, or else Python with these arguments."""
        if isinstance(program, str):
            program = [str(Path(get_package_prefix(PACKAGE), "lib", PACKAGE, program))]
        command = [sys.executable, *program, "--ros-args", "--disable-external-lib-logs"]
        for rule in (*remap, f"__ns:={self.namespace}"):
            command += ["-r", rule]
        for name, value in parameters.items():
            style = '"' if isinstance(value, str) else None  # a file may be called `1` or `true`
            text = yaml.safe_dump([value], default_flow_style=True, default_style=style, width=2**30)
            command += ["-p", f"{name}:={text.strip()[1:-1]}"]
        # Should this process be killed, the kernel tells the child to stop.
        orphaned = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGTERM))
        self._children.append(child := subprocess.Popen(command, stdout=log, stderr=log, preexec_fn=orphaned))
        return child

    def stop(self, child: "subprocess.Popen[bytes]") -> int:
        """End a child as Ctrl-C does, and return its exit code."""
        child.send_signal(signal.SIGCONT)
        child.send_signal(signal.SIGINT)
        try:
            child.wait(ANSWER_S)
        except subprocess.TimeoutExpired:
            self.kill(child)
        else:
            self._children.remove(child)
        return child.returncode

    def kill(self, child: "subprocess.Popen[bytes]") -> None:
        """End a child without warning, and free the shared memory that it would leave behind."""
        held = [file.path for file in psutil.Process(child.pid).open_files()]
        child.kill()
        child.wait()
        self._children.remove(child)
        for lock in filter(re.compile(r"/dev/shm/fast(rtps|dds)_[0-9a-f]+_el").fullmatch, held):
            Path(lock).unlink(missing_ok=True)
            Path(lock.removesuffix("_el")).unlink(missing_ok=True)

    def listen(self, topic: str, message_type: Any, depth: int = 1000) -> list[Any]:
        """A list that fills with a topic's messages while the rig waits."""
        heard: list[Any] = []
        self.node.create_subscription(message_type, topic, heard.append, depth)
        return heard

    def pause(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        """Handle messages for this long, or until a condition holds. Says whether it does."""
        end = time.perf_counter() + seconds
        while not until():
            if (left := end - time.perf_counter()) <= 0:
                return False
            self.executor.spin_once(min(left, 0.05))
        return True

    def wait(self, condition: Callable[[], object], what: str, seconds: float = ANSWER_S) -> None:
        """Like `pause`, but the time running out, or a child failing meanwhile, is an error."""

        def holds() -> object:
            if (held := condition()) or not any(child.poll() for child in self._children):
                return held
            if self.pause(LAST_WORDS_S, condition):
                return True
            raise InputError(f"a node failed during the wait for {what}")

        if not self.pause(seconds, holds):
            raise InputError(f"waited {seconds:g} s in vain for {what}")

    def call(self, service: str, service_type: Any, **request: Any) -> Any:
        """A service's response. It may be asked more than once."""
        client = self.node.create_client(service_type, service)
        self.wait(client.service_is_ready, service)
        asked = []

        def answered() -> bool:
            asked.append(client.call_async(service_type.Request(**request)))
            # The last must be answered, or it would act after this has returned.
            return self.pause(AGAIN_S * len(asked), asked[-1].done)

        self.wait(answered, f"an answer from {service}")
        self.node.destroy_client(client)
        return asked[-1].result()

    def meet(self, node: str = "perception_node") -> None:
        """Return when a node has discovered the rig's subscriptions, which DDS announces before this call's client."""
        self.call(f"{node}/list_parameters", ListParameters)

    def set_parameters(self, node: str, **values: Any) -> Any:
        """The node's SetParametersResult."""
        given = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(f"{node}/set_parameters_atomically", SetParametersAtomically, parameters=given).result

    def status(
        self,
        node: str = "perception_node",
        condition: Callable[[Any], object] = lambda _: True,
        seconds: float = ANSWER_S,
    ) -> Any:
        """The node's next DiagnosticStatus that meets a condition."""
        name = f"{self.namespace}/{node}"
        self._statuses.pop(name, None)
        self.wait(
            lambda: name in self._statuses and condition(self._statuses[name]), f"the diagnostics of {node}", seconds
        )
        return self._statuses[name]

    def counts(self, node: str = "perception_node") -> dict[str, str]:
        """The values that a node on the system's clock reports after this moment, not any that are under way."""
        name, asked_ns = f"{self.namespace}/{node}", time.time_ns()
        status = self.status(node, lambda _: self._reported_ns[name] > asked_ns)
        return {pair.key: pair.value for pair in status.values}

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            self._statuses[status.name], self._reported_ns[status.name] = status, stamp_ns(report.header.stamp)
