"""Footage that shows some pictures twice was taken at a slower, even rate, and its stamps are off by up to a frame."""

from collections import deque

MOST_REPEATS = 3  # in a row; after that the object has really stopped
REGULAR = 0.1  # repeats for each new picture; a rarer one may stand for a lost picture, and then no stamp is off
USUAL = 0.2  # 25 pictures a second shown at 30, which is assumed until a second repeat tells the rate
REMEMBERED = 40  # pictures


class Cadence:
    """`lag` is how many seconds before its stamp the last new picture is taken to have been exposed."""

    def __init__(self) -> None:
        self.lag, self.repeats = 0.0, 0  # since the last new picture
        self.doubt = 0.0
        """After a rare repeat, the seconds by which this picture may be earlier still: only its objects can tell."""
        self._runs: deque[int] = deque(maxlen=REMEMBERED)  # the repeats before each one

    def advance(self, step: float, repeated: bool, watched: bool, tracked: bool) -> None:
        """Take a frame `step` seconds after the last. Only a moving object, if one is `watched`, shows up a repeat."""
        run, self.repeats = self.repeats % MOST_REPEATS, self.repeats + 1 if repeated else 0
        self.doubt = 0.0
        if not tracked:
            self.lag = 0.0
        if repeated or not watched:
            return
        self._runs.append(run)
        repeats = sum(self._runs)
        if (rate := repeats / len(self._runs)) >= REGULAR:
            rate = min(rate, USUAL) if repeats == 1 < len(self._runs) else rate
            self.lag = min(max(self.lag + (run - rate) * step, -step), step)
        else:
            self.doubt = run * step
