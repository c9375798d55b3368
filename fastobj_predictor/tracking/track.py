"""One object's history: its estimates, the evidence that it is an object, and what it shows of the venue."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from fastobj_predictor.perception.detection import PLAIN_RESIDUAL, Detection, packed, unpacked
from fastobj_predictor.prediction import fusion, update
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.motion import UNSUPPORTED, learned_for, propagate
from fastobj_predictor.prediction.physics import THROUGH, advance
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.network import Network
from fastobj_predictor.tracking import confirmation, streaks, tumbling
from fastobj_predictor.tracking.flight import FreeFlight
from fastobj_predictor.venue.size import KNOWN_SIZE_STD
from fastobj_predictor.venue.surface import Contact, Surface
from fastobj_predictor.venue.venue import SIZED_NOISE, Flight

RESTING_RADII_PER_S = 2.0
RESTING_S = 0.4  # after this long at rest, it has stopped being an object
VAGUE_RADII = 0.4
DIVERGED_PX = 2.0  # beyond an object's edge
LONGEST_PROBATION_S = 0.12
# Once an image was mistimed, the others are taken to be off by this share of a step, which fades by the detection.
UNEVEN_STEPS, UNEVEN_MEMORY = 0.3, 0.97
SETTLING_DETECTIONS = 4  # after a bounce, before its outcome is measured


class Judge(NamedTuple):
    """What confirmation needs besides a track."""

    network: Network | None
    drift: tuple[float, float]  # of the image, in px/s


class Track:
    """Times are seconds on the pipeline's clock; estimates keep theirs from `born`."""

    def __init__(self, streak: Detection, time: float, priors: Array) -> None:
        self.id = 0  # given when it is first reported
        self.rows = packed([streak] * streaks.ROWS)
        self.born = self.seen_at = self.moved_at = self.overhead_at = time
        excess, self.size_std = streaks.size_error(streak)
        self.sized = priors.item(x.FLIGHT, x.SIZE, x.SIZE) < KNOWN_SIZE_STD**2  # it starts at about the right depth
        self.priors = self.estimates = priors.copy()
        for estimate in self.priors:
            estimate[x.MEAN, x.SIZE] += excess
            estimate[x.SIZE, x.SIZE] += self.size_std**2
        self.best, self.length, self.misses = x.FLIGHT, 1, 0
        self.log_odds = self._score = confirmation.scored(confirmation.SOUGHT_FROM, streak)  # that it is an object
        self._lead, self._proven = 0.0, False
        self.summary, self._veto = np.zeros(confirmation.SUMMARY, np.float32), 0.0
        self.tumbling, self._unexplained, self._tumbled = False, 0.0, 0
        self.learned_from, self.partials = False, 0
        self.left = False  # when last lost, it was leaving the image and not going behind something
        self.pending_forecasts: deque[tuple[float, int, Array]] = deque()  # forecasts yet to be checked
        self.above: set[Surface] = set()
        self.flight = FreeFlight(self.priors[x.FLIGHT])
        self._probation: tuple[Array, int, float] | None = None
        self._smooth_run, self._time_std = 0, 0.0
        self._before_bounce: Array | None = None
        self._first_shift: Array | None = None  # since its first detection, until it has estimates

    @property
    def streak(self) -> Detection:
        """Its last detection."""
        return self.detection(streaks.LAST)

    def detection(self, row: int) -> Detection:
        """streaks.LAST, PREDICTED or NEW."""
        return unpacked(self.rows[row : row + 1])[0]

    @property
    def estimate(self) -> Array:
        """The one that has been fitting best."""
        estimate: Array = self.estimates[self.best]
        return estimate

    @property
    def credible(self) -> bool:
        """Whether to report it. Once reported, it takes more to lose that than it took to gain it."""
        if not self.id:
            return self.length > 1 and self._lead > confirmation.LEAD
        return self.log_odds > (confirmation.SOUGHT_FROM if self._proven else confirmation.KEPT_FROM)

    @property
    def promising(self) -> bool:
        """Whether it is worth looking for."""
        return self.log_odds > confirmation.SOUGHT_FROM

    @property
    def sure(self) -> bool:
        """Whether there is little doubt that it is an object."""
        return self.log_odds > confirmation.SURE_FROM

    def flown(self) -> Flight | None:
        """What it has shown of the venue, if it has flown freely."""
        flight = self.flight
        if flight.launch is None or flight.latest is None:
            return None
        return Flight(self.priors[x.FLIGHT], flight.launch, flight.latest, self.size_std)

    def mind_outline(self, streak: Detection) -> None:
        """Call it before `see`. If it tumbles, only the centre of the detection in row NEW is left to count."""
        steady = streak.unchecked and not self._unexplained  # it has kept its look, and always been a ball
        if self._tumbled < tumbling.SETTLED_DETECTIONS and not steady:
            unexplained = tumbling.unexplained(self.rows, self.misses + 1)
            self._unexplained += max(1 / self.length, tumbling.RATE) * (unexplained - self._unexplained)
            self.tumbling = self._unexplained > tumbling.TUMBLING_FROM
            self._tumbled += self.tumbling and unexplained
        if self.tumbling:
            tumbling.keep_centre(self.rows, streaks.NEW)
            if self.length == 1:
                tumbling.keep_centre(self.rows, streaks.LAST)

    def see(
        self, streak: Detection, time: float, partial: bool, world: World, judge: Judge
    ) -> tuple[float, Contact | None]:
        """Take the detection in row NEW, of mid-exposure `time`. Returns its NIS, and a bounce now measured."""
        seconds = time - self.seen_at
        if self._time_std:
            self._time_std *= UNEVEN_MEMORY
            world = world._replace(time_std=self._time_std)
        if self.length == 1:
            self._begin(seconds, world)
        earlier, hypothesis, nis = self._update(streak, time + world.half_exposure - self.born, world)
        if nis > update.NIS_GATE and not partial and self._diverged(streak, time, world):
            self._forget_motion()
            self._begin(seconds, world)
            earlier = self._update(streak, time + world.half_exposure - self.born, world)[0]
            hypothesis = update.HIT
        self._take_range(streak, time - self.born)
        if hypothesis == update.MISTIMED:
            self._time_std = UNEVEN_STEPS * seconds / (self.misses + 1)
            world = world._replace(time_std=self._time_std)
        was_free = self.flight.free
        self.flight.add(self.rows, streaks.NEW, time - self.born, world)
        self.flight.follow(self.estimates, self.best, hypothesis, world)
        pace = self._judge(streak, seconds, hypothesis == update.HIT, judge)
        self.moved_at = time if pace > RESTING_RADII_PER_S else self.moved_at
        streaks.keep(self.rows, partial)
        self.seen_at, self.length, self.misses = time, self.length + 1, 0
        return nis, self._follow_bounce(hypothesis in (update.BOUNCED, update.HIT), was_free, earlier, world)

    def _begin(self, seconds: float, world: World) -> None:
        """Start the filters at the last detection, which was so long before the new one."""
        self.estimates = streaks.begin(self.rows, self.priors, seconds, world)
        self.flight.add(self.rows, streaks.LAST, 0.0, world)
        self._take_range(self.streak, 0.0)
        self._shift(self._first_shift)
        self._first_shift = None

    def _diverged(self, streak: Detection, time: float, world: World) -> bool:
        """Whether the filter, though it has just taken a plain detection, is not even on that."""
        if vague(streak) or streak.residual > PLAIN_RESIDUAL:
            return False
        rows = self.rows.copy()
        streaks.predict(rows, self.estimate, time + world.half_exposure - self.born, True, False, world)
        return math.dist(unpacked(rows)[streaks.PREDICTED][:2], streak[:2]) > streak.radius + DIVERGED_PX

    def _forget_motion(self) -> None:
        self.born, self.best, self.flight = self.seen_at, x.FLIGHT, FreeFlight(self.priors[x.FLIGHT])
        self._probation = self._before_bounce = None
        self.pending_forecasts.clear()

    def _judge(self, streak: Detection, seconds: float, hit: bool, judge: Judge) -> float:
        """Returns its pace."""
        pace = confirmation.summarise(self.summary, self.rows, self.length, seconds, self.misses, hit, judge.drift)
        self._score, self._veto = confirmation.scored(self._score, streak), confirmation.MEMORY * self._veto
        if streak.unchecked and self.sure:  # it is judged again when the encoder has looked
            return pace
        network = judge.network if streak.explained > 0 else None
        log_odds = (confirmation.log_odds(network, self.summary) if network else self._score) - self._veto
        self.log_odds = max(log_odds, self.log_odds - confirmation.FALL) if self._proven else log_odds
        self._proven |= self.sure
        self._lead = confirmation.lead_after(self._lead, log_odds, learned=network is not None)
        return pace

    def veto(self) -> None:
        """It has moved only because the camera did. The doubt fades with further detections."""
        self._veto += self.log_odds - confirmation.SOUGHT_FROM
        self.log_odds, self._lead = confirmation.SOUGHT_FROM, 0.0

    def see_from_aside(self, bearings: Array, which: int, world: World) -> None:
        """Take a further camera's bearing, whose time is on the pipeline's clock."""
        fusion.fuse_bearing(self.estimates, self.born, bearings, which, world)
        self.flight.add_bearing(bearings[which], bearings["time"][which] - self.born)
        self._trust_depth()

    def _take_range(self, streak: Detection, time: float) -> None:
        if streak.distance:
            fusion.fuse_range(self.estimates, time, streak.distance, streak.distance_std)
            self._trust_depth()

    def _trust_depth(self) -> None:
        if not self.flight.ranged:
            self.flight.ranged = True
            self.estimates[x.LOOSE, x.METADATA, x.DEPTH_NOISE : x.SIZE_NOISE + 1] = SIZED_NOISE

    def shift(self, step: Array) -> None:
        """Move it, because the frame's origin has moved the other way."""
        if self.length == 1:
            self._first_shift = step if self._first_shift is None else self._first_shift + step
        else:
            self._shift(step)

    def _shift(self, step: Array | None) -> None:
        if step is not None:
            self.flight.shift(step)
            self.pending_forecasts.clear()  # their pixels were for the camera as it stood
            kept = self.estimates, self._before_bounce, self._probation and self._probation[0]
            for estimates in {id(one): one for one in kept if one is not None}.values():
                estimates[:, x.MEAN, : x.VELOCITY] += step
                estimates[:, x.METADATA, x.ANCHOR : x.WIND] += step

    def _update(self, streak: Detection, until: float, world: World) -> tuple[Array, int, float]:
        """Returns the estimates that it started from, the hypothesis and the NIS.

        A surprising or vague detection is on probation: if the next fits better without it, it is undone.
        """
        earlier, undone = self.estimates.copy(), False
        hypothesis, nis, likelihood = streaks.correct(self.rows, self.estimates, self.best, until, world)
        if self._probation is not None and nis > update.NIS_GATE:
            without, best, credit = self._probation
            trial = without.copy()
            outcome = streaks.correct(self.rows, trial, best, until, world)
            if outcome[2] > likelihood + credit:
                earlier, self.estimates, (hypothesis, nis, likelihood) = without, trial, outcome
                undone = True
        if undone and nis > update.NIS_GATE:  # two in a row that surprise it: the track was wrong, not they
            self._probation = None
        elif nis > update.NIS_GATE:
            # What the detection would be worth as a misreading: anything of about its size, about there.
            misreading = -6 * math.log(0.4 * streak.radius + 1) - 5
            self._probation = (earlier, self.best, likelihood - misreading)
        elif not vague(streak):
            self._probation = None
        elif self._probation is None or until - self._probation[0][0, x.METADATA, x.CLOCK] > LONGEST_PROBATION_S:
            self._probation = (earlier, self.best, 0.0)
        self.best = update.best_of(self.estimates)
        return earlier, hypothesis, nis

    def _follow_bounce(self, turned: bool, was_free: bool, earlier: Array, world: World) -> Contact | None:
        if not turned:
            self._smooth_run += 1
            return self.measure_bounce(self.estimates, world) if self._smooth_run >= SETTLING_DETECTIONS else None
        # A kink late in one exposure can be told again by the next.
        if self._smooth_run == 0 and self._before_bounce is not None:
            return None
        contact = self.measure_bounce(earlier, world)
        self._before_bounce = earlier if self._smooth_run >= 2 and was_free else None  # a hand turns a ball too
        self._smooth_run = 0
        return contact

    def measure_bounce(self, estimates: Array, world: World) -> Contact | None:
        """Where the paths before and after the last bounce meet, if that has not been told yet."""
        earlier, self._before_bounce = self._before_bounce, None
        if earlier is None or self.best != x.FLIGHT or self._smooth_run < 1:
            return None
        before, after = earlier[self.best].copy(), estimates[self.best].copy()
        time = after[x.METADATA, x.IMPACT_TIME]
        if time < before[x.METADATA, x.CLOCK] - 1e-9:
            return None
        advance(before, time, world, THROUGH, np.zeros(x.EVENT_COLUMNS))
        propagate(after, time - after[x.METADATA, x.CLOCK], learned_for(after, world.correction), UNSUPPORTED)
        (point, leaving, gravity), incoming = after[x.MEAN, :9].reshape(3, 3), before[x.MEAN, :6].reshape(2, 3)
        # The depth has been revised since, which scales the earlier path about the camera.
        place, arriving = incoming * point[2] / incoming[0, 2]
        delta_v = (leaving - arriving)[:2]
        delay = float(np.clip((place - point)[:2] @ delta_v / (delta_v @ delta_v + 1e-9), -0.04, 0.04))
        spin, down = before[x.MEAN, x.SPIN : x.SPIN + 3], gravity / (np.linalg.norm(gravity) + 1e-9)
        turn = point + delay * leaving, arriving + delay * gravity, leaving + delay * gravity
        return Contact(*turn, spin, down, self.sure)


def vague(streak: Detection) -> bool:
    """Whether its place is too unsure to hold anything else against."""
    return bool(streak.along_std >= VAGUE_RADII * streak.radius)
