"""An object's size, as the log of its apparent radius over the one that the lens states."""

from typing import NamedTuple

# Standard deviations: for a stated ball, for any ball, and the most with which a size gives metres.
STATED_SIZE_STD, ANY_SIZE_STD, KNOWN_SIZE_STD = 0.025, 0.7, 0.1
DIFFERENT_NIS = 9.0
LARGE_BALL_M = 0.025


class Size(NamedTuple):
    mean: float
    variance: float

    def nis(self, other: "Size") -> float:
        """The squared difference, in variances."""
        return (self.mean - other.mean) ** 2 / (self.variance + other.variance)

    def fused(self, other: "Size") -> "Size":
        """From both together."""
        share = self.variance / (self.variance + other.variance)
        return Size(self.mean + share * (other.mean - self.mean), share * other.variance)


def usual_drag(radius_m: float = 0.0) -> tuple[float, float]:
    """In 1/m, and its spread. Only a small ball can be as light for its size as a table-tennis ball."""
    return (0.025, 0.025) if radius_m > LARGE_BALL_M else (0.05, 0.07)
