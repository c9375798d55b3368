"""The settings of future frames. Free of NumPy, so that the command line can read them quickly."""

from dataclasses import dataclass

from fastobj_predictor.settings import Checked, setting


@dataclass(frozen=True)
class FutureOptions(Checked):
    """What a future frame shows."""

    lookahead: float = setting(0.1, "How far ahead frames are shown, in seconds; at most `horizon`.", limits=(0.0, 5.0))
    sharp: bool = setting(False, "Draw objects without their motion blur.")
    fade: bool = setting(True, "Draw an object the fainter, the less sure it is to be there.")
