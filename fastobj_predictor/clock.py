"""Judges each frame's stamp, and keeps the frame rate."""

from collections import deque

from fastobj_predictor.result import Status

JUMP_S = 1.0  # a stamp further back than this is a bag that has looped; nearer, it is a straggler
GAP_S = 1.0  # after a longer silence, or one of GAP_FRAMES at a slow rate, nothing is where it was
GAP_FRAMES = 5
STRAGGLERS = 3  # this many in a row, in order among themselves, mean that the clock itself was set back
USUAL_PERIOD_S = 1 / 30


class Clock:
    """Seconds are counted from the first stamp, in integers first, so that no precision is lost."""

    def __init__(self) -> None:
        self._origin = self._last = self._straggler = 0
        self._intervals: deque[int] = deque(maxlen=9)
        self._started, self._stragglers = False, 0
        self.now, self.step, self.period = 0.0, USUAL_PERIOD_S, USUAL_PERIOD_S

    def tick(self, stamp_ns: int) -> Status:
        """PROCESSED, DROPPED or RESET."""
        step, status = stamp_ns - self._last, Status.PROCESSED
        if self._started and -JUMP_S * 1e9 < step <= 0:
            self._stragglers = self._stragglers + 1 if stamp_ns > self._straggler and step else 1
            self._straggler = stamp_ns
            if self._stragglers < STRAGGLERS:
                return Status.DROPPED
        if not self._started or step <= 0:
            status = Status.RESET if self._started else status
        else:
            if step > 1e9 * max(GAP_S, GAP_FRAMES * self.period):
                status = Status.RESET
            self._intervals.append(step)
            self.period = min(sorted(self._intervals)[(len(self._intervals) - 1) // 2] / 1e9, GAP_S)
        if status is Status.RESET or not self._started:
            self._origin = stamp_ns
        self._started, self._stragglers, self._last = True, 0, stamp_ns
        self.now, self.step = (stamp_ns - self._origin) / 1e9, step / 1e9
        return status
