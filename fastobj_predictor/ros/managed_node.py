"""The perception node under lifecycle management."""

from rclpy.lifecycle import LifecycleNodeMixin, LifecycleState, TransitionCallbackReturn

from fastobj_predictor.frame import Frame
from fastobj_predictor.io import wire
from fastobj_predictor.ros.perception_node import PerceptionNode


class ManagedNode(LifecycleNodeMixin, PerceptionNode):
    """Handles images only while it is active. It is ready from its start, so no transition takes time."""

    def __init__(self) -> None:
        PerceptionNode.__init__(self)
        LifecycleNodeMixin.__init__(self)
        self._active = False
        self._diagnostics.checks.append(lambda: {"active": self._active})

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline.reset()
        self._active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._active = False
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline.forget_venue()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def _track(self, header: wire.Header, frame: Frame, skipped_ns: int | None) -> None:
        if self._active:
            super()._track(header, frame, skipped_ns)
        else:
            self._diagnostics.counts["inactive"] += 1
