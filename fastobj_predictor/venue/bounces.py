"""Associates each bounce with a surface, and begins and merges surfaces."""

import numpy as np

from fastobj_predictor.venue.surface import Contact, Surface

LEVEL_COSINE = 0.8  # friction tilts a velocity change this far from the normal of a floor
UPRIGHT_COSINE = 0.4  # and this far from that of a wall
ON_STDS, SAME_STDS = 4.0, 3.0  # within these a bounce is on a surface, and two surfaces that it is on are one


def add_bounce(surfaces: list[Surface], contact: Contact, most: int) -> None:
    """To the surface that it was on, or to a new one. The list is changed in place, and keeps `most` learned ones."""
    delta_v, speed = contact.after - contact.before, np.linalg.norm(contact.before)
    if np.linalg.norm(delta_v) < 0.15 * speed + 0.3 or contact.before @ delta_v >= 0:
        return
    residuals = {surface: surface.residual(contact) for surface in surfaces}
    fitting = [surface for surface, residual in residuals.items() if residual < ON_STDS]
    known = max(fitting, key=lambda surface: (surface.stated, surface.bounces), default=None)
    surfaces[:] = [one for one in surfaces if one is known or one.stated or residuals[one] > SAME_STDS]
    if known is None:
        normal = delta_v / np.linalg.norm(delta_v)
        level, upright = -(normal @ contact.down) > LEVEL_COSINE, abs(normal @ contact.down) < UPRIGHT_COSINE
        normal = -contact.down if level else normal - upright * (normal @ contact.down) * contact.down
        normal = normal / np.linalg.norm(normal)
        # Only a bat sends a ball back faster than it came.
        if not 0 < normal @ contact.after < -1.05 * (normal @ contact.before):
            return
        learned = [surface for surface in surfaces if not surface.stated]
        if len(learned) >= most:
            surfaces.remove(min(learned, key=lambda surface: surface.bounces))
        surfaces.append(known := Surface(normal, contact.point, False, 0.1 if level else 0.2))
    if not known.stated:
        known.level |= bool(known.normal @ contact.down < -LEVEL_COSINE) and (contact.sure or known.bounces >= 2)
        known.add(contact)
