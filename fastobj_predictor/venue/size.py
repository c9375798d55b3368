"""An object's size, as the log of its apparent radius over the one that the lens states."""

from typing import NamedTuple

# Standard deviations: for a stated ball, for any ball, and the most with which a size gives metres.
STATED_SIZE_STD, ANY_SIZE_STD, KNOWN_SIZE_STD = 0.025, 0.7, 0.1
LEANING_NIS, DOUBTFUL_NIS, DIFFERENT_NIS = 1.0, 6.0, 9.0  # from the usual size: worth noting, withholding, changing
LARGE_BALL_M = 0.025


class Size(NamedTuple):
    mean: float
    variance: float
    lift_std: float = 0.0  # a further error, which flights with the same spin share

    @property
    def whole_variance(self) -> float:
        return self.variance + self.lift_std**2

    def nis(self, other: "Size") -> float:
        """The squared difference, in variances."""
        return (self.mean - other.mean) ** 2 / (self.whole_variance + other.whole_variance)

    def fused(self, other: "Size") -> "Size":
        """From both together."""
        theirs = self.whole_variance / (self.whole_variance + other.whole_variance)
        mean, lift_std = (own + theirs * (new - own) for own, new in zip(self[::2], other[::2]))
        return Size(mean, (1 - theirs) ** 2 * self.variance + theirs**2 * other.variance, lift_std)


def usual_drag(radius_m: float = 0.0) -> tuple[float, float]:
    """In 1/m, and its spread. Only a small ball can be as light for its size as a table-tennis ball."""
    return (0.025, 0.025) if radius_m > LARGE_BALL_M else (0.05, 0.07)
