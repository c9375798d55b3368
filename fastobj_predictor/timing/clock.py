"""When each image was exposed, from stamps that jitter, stall, repeat, jump or come at a truly variable rate."""

from collections import deque
from collections.abc import Callable

from fastobj_predictor.result import Status
from fastobj_predictor.timing import stamp_filter
from fastobj_predictor.timing.period import DEFAULT_PERIOD_S, frame_period

JUMP_S = 1.0  # a stamp further back than this is a bag that has looped; nearer, it is a straggler
GAP_S = 1.0  # after a longer silence, or one of GAP_FRAMES at a slow rate, nothing is where it was
GAP_FRAMES = 5
STRAGGLERS = 3  # this many in a row, in order among themselves, mean that the clock itself was set back
# Stamps with this many equal intervals in a row come from the camera's own clock, and are believed for a while after.
EXACT_NS, EXACT_INTERVALS, EXACT_FRAMES = 20_000, 4, 60
NEGLIGIBLE_S = 1e-3  # objects cannot tell times apart that are nearer than this
LONGEST_STALL = 4  # periods for which a driver may hold an image back
CLEARLY = 3.0  # objects overrule the stamps if that makes them this many times nearer to where they were expected
VOTE_RATE = 0.1

MOST_REPEATS = 3  # of one image in a row; after that the object has really stopped
REGULAR_REPEATS = 0.1  # for each new image; a rarer one may stand for a lost image, and then no stamp is off
USUAL_REPEATS = 0.2  # 25 images a second shown at 30, which is assumed until a second repeat tells the rate


class Clock:
    """Its seconds begin at the first stamp, and go on by the camera's true intervals."""

    def __init__(self) -> None:
        self.now = 0.0
        """When this frame's image was exposed."""
        self.late = 0.0
        """How much later than that the frame is stamped, beyond the usual."""
        self.step = self.period = DEFAULT_PERIOD_S
        self.repeats = 0  # since the last new image
        self._origin_ns = self._last_ns = self._step_ns = self._straggler_ns = 0
        self._stragglers = self._equal = self._exact_for = 0
        self._times: deque[float] = deque(maxlen=10)  # of the last frames, before any repeats are allowed for
        self._stamps: deque[float] = deque(maxlen=20)
        self._bank = stamp_filter.new_bank()
        self._rivals: list[float] = []  # shifts to the other times that this image may have
        self._vote = 0.0  # from -1 to 1: how often objects side with the stamps against a steady rate
        self._runs: deque[int] = deque(maxlen=40)  # the repeats before each new image
        self._lag = self._lone_repeat = 0.0

    def tick(self, stamp_ns: int) -> Status:
        """Take the next frame's stamp. Returns PROCESSED, DROPPED or RESET."""
        started, step_ns = bool(self._stamps), stamp_ns - self._last_ns
        if started and -JUMP_S * 1e9 < step_ns <= 0:
            self._stragglers = self._stragglers + 1 if stamp_ns > self._straggler_ns and step_ns else 1
            self._straggler_ns = stamp_ns
            if self._stragglers < STRAGGLERS:
                return Status.DROPPED
        self._equal = self._equal + 1 if abs(step_ns - self._step_ns) < EXACT_NS else 1
        self._exact_for = EXACT_FRAMES if self._equal >= EXACT_INTERVALS else self._exact_for - 1
        self._stragglers, self._last_ns, self._step_ns, self._rivals = 0, stamp_ns, step_ns, []
        if started and 0 < step_ns <= 1e9 * max(GAP_S, GAP_FRAMES * self.period):
            self._advance((stamp_ns - self._origin_ns) / 1e9)
            return Status.PROCESSED
        if started and step_ns > 0 and len(self._stamps) == 1:  # one silence after another is a time lapse
            self.period = GAP_S
        self._origin_ns, self._bank, self.now, self.late, self._lag = stamp_ns, stamp_filter.new_bank(), 0.0, 0.0, 0.0
        for times in (self._stamps, self._times):
            times.clear()
            times.append(0.0)
        return Status.RESET if started else Status.PROCESSED

    def _advance(self, stamp: float) -> None:
        exposed = self._stamps[-1] - self.late  # the last image's time, as stamps count
        self._stamps.append(stamp)
        if self._equal > len(self._times):  # nothing is left to estimate
            self.step, self.late = stamp - exposed, 0.0
            self._times.append(self._times[-1] + self.step)
            self.now = self._times[-1] - self._lag
            return
        jitters, steady, period = stamp_filter.update(self._bank, stamp, frame_period(self._stamps))
        periods, jitter = round((steady - exposed) / period), stamp - steady
        if jitters and self._exact_for <= 0 and self._vote < 0.3:
            # Whole periods, so that a correction of the phase does not pass for a change of speed.
            self.step, self.late = max(periods, 1) * period, jitter
        else:
            self.step, self.late = max(stamp - exposed, 1e-9), 0.0
        if self._exact_for <= 0:  # first the other of those two; and what looks like lost images may be one held back
            stalls = (count * period - self.step for count in range(1, min(periods, LONGEST_STALL + 1)))
            self._rivals = [self.late or -jitter, *stalls]
        self._times.append(self._times[-1] + self.step)
        self.now, self.period = self._times[-1] - self._lag, min(frame_period(self._times), GAP_S)

    def count_repeat(self, repeated: bool, watched: bool, tracked: bool) -> None:
        """Say whether the image is the last one again, which shows only if a moving object is `watched`.

        Footage that repeats images was taken at a slower, even rate, so its stamps are off by up to a frame.
        """
        run, self.repeats = self.repeats % MOST_REPEATS, self.repeats + 1 if repeated else 0
        self._lone_repeat = 0.0
        if not tracked:
            self._lag = 0.0
        if watched and not repeated:
            self._runs.append(run)
            repeats = sum(self._runs)
            if (rate := repeats / len(self._runs)) >= REGULAR_REPEATS:
                rate = min(rate, USUAL_REPEATS) if repeats == 1 < len(self._runs) else rate
                self._lag = min(max(self._lag + (run - rate) * self.step, -self.step), self.step)
            else:
                self._lone_repeat = run * self.step
        self.now = self._times[-1] - self._lag

    def consult(self, miss: Callable[[float], float]) -> bool:
        """Let the objects settle what the stamps leave open, and say whether they were asked.

        `miss(time)` is how far they are from where they would be expected at that time.
        """
        rivals = [shift for shift in self._rivals if abs(shift) > NEGLIGIBLE_S and shift > -self.step]
        if not rivals and not self._lone_repeat:
            return False
        own = miss(self.now)
        if self._lone_repeat and (earlier := miss(self.now - self._lone_repeat)) < own:
            self._lag, self.now, own = self._lag + self._lone_repeat, self.now - self._lone_repeat, earlier
        misses = {shift: miss(self.now + shift) for shift in rivals}
        if misses and (other := misses.get(self._rivals[0], own)) != own:
            self._vote += VOTE_RATE * ((1 if (other < own) == bool(self.late) else -1) - self._vote)
        if misses and CLEARLY * misses[shift := min(misses, key=misses.__getitem__)] < own:
            self._times[-1] += shift
            self.now, self.step, self.late = self.now + shift, self.step + shift, self.late - shift
        return True
