"""The layout of what the compiled filter works on: an estimate about one object, and the world that it moves in.

Lengths are metres in the stabilized camera's optical frame. Without a calibration they are metres for a guessed focal
length and ball size, in which flight is still a parabola and floors are still planes; those are never published.
"""

from typing import NamedTuple

from fastobj_predictor.support.arrays import Array

STANDARD_GRAVITY = 9.81
GRAVITY_STD = 0.03  # m/s², of its strength where there are metres

# The state of an object.
POSITION, VELOCITY = 0, 3
GRAVITY = 6  # the constant part of the acceleration
DRAG = 9  # 1/m
SIZE = 10  # the log of how much larger the object looks than it is
SPIN = 11  # angular velocity times radius, m/s
SWAY = SPIN  # on a string, in its place: m/s², how much harder the string pulls when it pulls in that direction
SPRING = 14  # 1/s², the pull of a string towards the anchor
DELTA_V = 15  # the latest sudden change of velocity, which puts a kink in the streak
STATES = 18
SHARED = slice(GRAVITY, SPIN)  # the part that belongs to the venue

# An estimate is an array: STATES rows of covariance, then the mean, then a row of metadata.
MEAN, METADATA, ESTIMATE_ROWS = STATES, STATES + 1, STATES + 2
CLOCK = 0  # seconds since the track began
IMPACT_TIME = 1
KIND = 2
SCORE = 3  # the recent log likelihood
ANCHOR = 4  # xyz
WIND = 7  # xyz, m/s
SPIN_SHARE = 10  # of the speed: how much more spin than usual is expected of a fast flight
DEPTH_NOISE = 11  # the process noise in depth, over that across
SIZE_NOISE = 12  # how far the apparent size strays in a second

# Every track holds an estimate of each kind, and forecasts with the one that has been fitting best.
FLIGHT = 0  # free flight in the venue as learned
LOOSE = 1  # any smooth motion: rolling, carried, a shuttlecock, another ball, a venue that has changed
SWING = 2  # on a string
KINDS = 3

# A surface is a row. The ball's centre keeps to normal . p >= offset.
NORMAL, OFFSET = 0, 3
# The shares of the normal speed kept, of the sliding speed lost and of the spin used.
RESTITUTION, FRICTION, SPIN_COUPLING = 4, 5, 6
RESTITUTION_STD, FRICTION_STD = 7, 8
TRUST = 9  # the chance of a bounce far from any that was seen
PLANE_COV = 10  # 4 x 4, of normal and offset
MARKS, MOST_MARKS = 26, 24  # xyz and weight: positive where a ball bounced, negative where one passed through
SURFACE_COLUMNS = MARKS + 4 * MOST_MARKS

# An event (a bounce or an intercept) is a row.
TIME, TIME_STD, PLACE, ARRIVAL, PLACE_COV, EVENT_COLUMNS = 0, 1, 2, 5, 8, 17


class World(NamedTuple):
    """The camera and the venue, as they are known at this frame."""

    lens: Array  # fx, fy, cx, cy, and the object's radius
    half_exposure: float  # seconds
    exposure_std: float  # its relative standard deviation
    jitter: float  # the factor by which detections have been scattering more than their own error bars say
    lowest: float  # how far down balls have flown freely, along gravity; infinite once there is a floor
    surfaces: Array
    correction: Array  # the prediction network's weights
    metric: bool = False  # lengths are true metres, so the strength of gravity is known
    edge: float = 0.0  # px by which this camera's sharpening has been found to widen every radius
    velocity: tuple[float, float, float] = (0.0, 0.0, 0.0)  # of the camera, which lengthens or shortens a streak
    time_std: float = 0.0  # s, of the images' times, where an object's steps have shown them to be wrong
