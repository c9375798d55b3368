"""Tells an image that is shown again from a new one."""

from fastobj_predictor.perception.background import Background, View
from fastobj_predictor.perception.detection import Detection, axis_of
from fastobj_predictor.perception.levels import gain_and_noise
from fastobj_predictor.support.compiled import kernel

REPEAT_SHARE = 0.1  # of the new cells; compression changes a few even in a repeated image
LEAST_NOISE = 1.0  # levels; a new image differs from the last by more than from their mean, and a repeated one by less


def unchanged(view: View, background: Background, last: list[Detection]) -> bool:
    """Whether there were objects in the last image, and neither they nor the noise have changed since."""
    objects = [streak for streak in last if streak.logit > 0] if background.changed_share < REPEAT_SHARE else []
    if not objects or not all(_unmoved(view, streak) for streak in objects):
        return False
    return bool(gain_and_noise(view.small, view.before, view.gain)[2] <= max(view.noise, LEAST_NOISE))


@kernel
def _unmoved(view: View, streak: Detection) -> bool:
    """Whether the last frame's streak is still there, just as it was."""
    (_, rows, columns), (ex, ey, length) = view.small.shape, axis_of(streak)
    shown = changed = 0.0
    for along in range(-6, 7):
        for across in range(-1, 2):
            u, v = along / 6 * (length + streak.radius), 0.7 * across * streak.radius
            x = min(max(int((streak.x + u * ex - v * ey + 0.5) / view.factor), 0), columns - 1)
            y = min(max(int((streak.y + u * ey + v * ex + 0.5) / view.factor), 0), rows - 1)
            for c in range(3):
                shown += (view.small[c, y, x] - view.gain[c] * view.mean[c, y, x]) ** 2
                changed += (view.small[c, y, x] - view.gain_before[c] * view.before[c, y, x]) ** 2
    return changed < 0.02 * shown
