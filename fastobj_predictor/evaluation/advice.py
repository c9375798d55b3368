"""What a recording's own figures say about the camera and the settings."""

from collections.abc import Iterator
from typing import Any

from fastobj_predictor.prediction.state import STANDARD_GRAVITY
from fastobj_predictor.settings import BALLS

_ENOUGH = 30  # detections or forecasts; fewer support no advice
_RADIUS_PX = (4.0, 60.0)  # depth comes from the radius, so a small one is vague; the upper end is the stated limit
_LONGEST_STREAK = 10.0  # diameters: contrast falls in proportion, and the stated limit is 15
_FEWEST_PER_FLIGHT = 8  # drag and spin show only over several frames
_NOTABLE_SHARE = 0.02  # of the frames
_JITTER = 0.1  # of the frame period
_LOWEST_COVERAGE = 0.75
_WRONG_SIZE = 1.15  # a ratio of radii; blur and sharpening explain less
_SAME_BALL = 0.1  # of a regulation radius


def advise(summary: dict[str, Any]) -> Iterator[str]:
    """Each sentence quotes the figure that supports it."""
    yield from on_scale(summary["scale"])
    yield from _on_frames(summary["figures"], summary["footage"])
    if summary["footage"]["sightings"] < _ENOUGH:
        yield (
            f"Only {summary['footage']['sightings']} detections were made, too few to judge the camera by. "
            "If more flew, see what was found with `fastobj track --video`."
        )
    else:
        yield from _on_objects(summary)


def on_scale(scale: dict[str, Any] | None) -> Iterator[str]:
    """The radius that gravity asks for, unless it is the stated one."""
    if not (scale and scale["fitting_radius_m"]):
        return
    stated, fitting = scale["stated_radius_m"], scale["fitting_radius_m"]
    balls = [name for name, radius in BALLS.items() if abs(fitting / radius - 1) < _SAME_BALL]
    balls.sort(key=lambda name: abs(BALLS[name] - fitting))
    flags = f"`--object-radius {fitting:.3g}`" + (f", which is near `--ball {balls[0]}`" if balls else "")
    if not stated:
        yield f"The fall of {scale['agreeing']} arcs fits {flags}. Stating the size gives metres from the first flight."
    elif max(stated / fitting, fitting / stated) > _WRONG_SIZE:
        yield (
            f"At the stated radius of {stated:g} m, {scale['agreeing']} arcs fall at {scale['gravity_m_s2']:.1f} m/s², "
            f"not {STANDARD_GRAVITY}. They fit {flags}. "
            "If the size is right, check the clock: slow motion needs `--fps`."
        )


def _on_frames(figures: dict[str, Any], footage: dict[str, Any]) -> Iterator[str]:
    causes = {
        "missing_frames": "are missing between the stamps. Record compressed images, or to a faster disk.",
        "dropped_frames": "were unreadable, or stamped no later than the one before. Check the driver's clock.",
        "repeated_frames": "repeat the image before. Record at the camera's own rate.",
        "overloaded_frames": "had more motion than can be examined. Steady the camera, or narrow its view.",
    }
    for name, cause in causes.items():
        if figures[name] > _NOTABLE_SHARE * figures["frames"]:
            yield f"{figures[name]} frames, against {figures['frames']} recorded, {cause}"
    if (footage["jitter"] or 0) > _JITTER:
        yield (
            f"Stamps jitter by {footage['jitter']:.0%} of a frame period, and velocities with them if the camera runs "
            "evenly. They look like times of arrival: use the driver's hardware stamps."
        )
    if footage["period_s"] and figures["ms_p99"] > 1000 * footage["period_s"]:
        yield f"The slowest frames took {figures['ms_p99']:.1f} ms, over a frame period: live, some would be skipped."


def _on_objects(summary: dict[str, Any]) -> Iterator[str]:
    footage = summary["footage"]
    radius, streak, exposure = footage["radius_px"], footage["streak_diameters"], footage["exposure_s"]
    if radius < _RADIUS_PX[0]:
        yield (
            f"The object's radius is {radius:.1f} px, which makes its distance vague. Move closer, zoom in or raise "
            f"the resolution until it is {_RADIUS_PX[0]:.0f} px or more."
        )
    if radius > _RADIUS_PX[1]:
        yield f"The object's radius is {radius:.0f} px, above {_RADIUS_PX[1]:.0f} px. Lower the resolution."
    if streak > _LONGEST_STREAK:
        change = (
            f" from {1000 * exposure:.1f} to {1000 * exposure * _LONGEST_STREAK / streak:.1f} ms" if exposure else ""
        )
        yield f"A tenth of the streaks exceed {streak:.0f} diameters, and so are faint. Shorten the exposure{change}."
    if footage["sightings_per_flight"] < _FEWEST_PER_FLIGHT:
        yield (
            f"A typical object is seen in only {footage['sightings_per_flight']:.0f} frames. If those are whole "
            "flights, raise the frame rate or widen the view."
        )
    if not footage["metric"]:
        yield (
            "These results are in pixels only. Metres and intercepts need a calibration, and either the object's "
            "radius or a few free flights."
        )
    elif summary["figures"].get("crossed") == 0:
        yield "No flight was found to cross the plane. Check `plane`, `crossing` and `reach`, and the frame of each."
    rows = [row for row in summary["against_labels"] or summary["against_sightings"] if row["count"] >= _ENOUGH]
    if rows and (covered := rows[-1]["coverage"].get("0.9", 1.0)) < _LOWEST_COVERAGE:
        yield (
            f"Only {covered:.0%} of positions {rows[-1]['horizon_s']} s ahead lay in the 90 % ellipse. "
            "If nothing hit the objects, fit the venue with `fastobj finetune`."
        )
