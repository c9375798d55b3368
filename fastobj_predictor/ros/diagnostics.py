"""What a node says about itself, on `/diagnostics` and in its log."""

import contextlib
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer

from fastobj_predictor.errors import InputError

PERIOD_S = 0.5
HOLD_S = 1.0  # a problem that happened once is gone from the reports soon after
LAST_REPORTS = 7  # at most, of a node that cannot start: on a busy machine discovery takes two seconds
LOG_EVERY_S = 10.0  # for each kind of problem


def steady_timer(node: Node, period_s: float, callback: Callable[[], None]) -> Timer:
    """A timer that runs even when `use_sim_time` is set and the clock stands still."""
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Diagnostics:
    """One status for the node: its present problems, its `counts`, and what its `checks` return."""

    def __init__(self, node: Node) -> None:
        self.counts: Counter[str] = Counter()
        self.checks: list[Callable[[], dict[str, object]]] = []
        self._node = node
        self._problems: dict[str, tuple[bytes, str, float]] = {}
        self._logged: dict[str, float] = {}
        self._reported_at = -math.inf
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        steady_timer(node, PERIOD_S, self.publish)

    def warn(self, kind: str, text: str) -> None:
        """Results still come, but less than they should."""
        if self._note(kind, DiagnosticStatus.WARN, text):
            self._node.get_logger().warning(text)

    def error(self, kind: str, text: str, detail: str = "") -> None:
        """Results are missing. `detail` is for the log alone."""
        if self._note(kind, DiagnosticStatus.ERROR, text):
            self._node.get_logger().error(text + detail)

    def clear(self, kind: str) -> None:
        """A problem is known to be over."""
        self._problems.pop(kind, None)

    @contextlib.contextmanager
    def starting(self) -> Iterator[None]:
        """Report an InputError that stops the node from starting, for long enough that watchers can find it."""
        try:
            yield
        except InputError as error:
            for _ in range(LAST_REPORTS):
                self._note("start", DiagnosticStatus.ERROR, f"cannot start: {error}")
                watched = self._publisher.get_subscription_count()
                self.publish()
                time.sleep(PERIOD_S)
                if watched:
                    break
            raise

    def publish(self) -> None:
        """Report now."""
        values = {key: value for check in self.checks for key, value in check().items()} | dict(self.counts)
        now = time.monotonic()
        # However long the node was held up, each problem is in at least one report.
        since, self._reported_at = min(now - HOLD_S, self._reported_at), now
        problems = sorted((p for p in self._problems.values() if p[2] > since), reverse=True)
        status = DiagnosticStatus(
            level=problems[0][0] if problems else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(text for _, text, _ in problems) or "OK",
            hardware_id="none",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _note(self, kind: str, level: bytes, text: str) -> bool:
        """Keep a problem, and say whether it is time to log it."""
        now = time.monotonic()
        self._problems[kind] = (level, text, now)
        due = now - self._logged.get(kind, -math.inf) > LOG_EVERY_S
        if due:
            self._logged[kind] = now
        return due
