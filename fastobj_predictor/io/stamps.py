"""Tells a camera that does not stamp its images from a clock that starts at zero."""


class ZeroStamps:
    """Follows one topic. `begun` says that its stamps are known to be zero from the first one on."""

    def __init__(self, begun: bool = False) -> None:
        self._was_zero = begun

    def unstamped(self, stamp_ns: int) -> bool:
        """Whether the next stamp stays at zero: one zero is only the start of a simulated clock."""
        stays, self._was_zero = self._was_zero and not stamp_ns, not stamp_ns
        return stays
