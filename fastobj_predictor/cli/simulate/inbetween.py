"""`fastobj simulate inbetween`: the second paper's data sets."""

import argparse
from dataclasses import dataclass

from fastobj_predictor.cli import options
from fastobj_predictor.cli.simulate.paper import SPLITS, add_clips_output
from fastobj_predictor.papers.options import SpriteData
from fastobj_predictor.settings import setting


@dataclass(frozen=True)
class SpriteOptions(SpriteData):
    """Which clips to make."""

    split: str = setting("test", "Each has its own paths and digits.", choices=SPLITS)
    clips: int = setting(0, "How many; 0 for as many as the paper has in the split.", limits=(0, 64_000))
    open_ended: bool = setting(False, "Vary the speed and let shapes bounce, so that the ends leave the middle open.")
    seed: int = setting(0, "Chooses the clips.", limits=(0, 2**31 - 1))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_clips_output(parser)
    options.add_fields(parser, SpriteOptions)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from fastobj_predictor.io.clips import check_output, write_clips
    from fastobj_predictor.papers.sprites import PAPER_CLIPS, clip_makers

    chosen = SpriteOptions(**options.given_fields(args, SpriteOptions))
    check_output(args.out, "simulate inbetween")
    options.check_distinct([chosen.digits], [args.out])
    make = clip_makers(chosen.data, chosen.digits)[chosen.split]
    rng = np.random.default_rng(2 * chosen.seed + SPLITS.index(chosen.split))
    clips = [make(rng, chosen.open_ended) for _ in range(chosen.clips or PAPER_CLIPS[chosen.data][chosen.split])]
    arrays = {name: np.array([getattr(clip, name) for clip in clips]) for name in ("frames", "corners", "bounced")}
    write_clips(args.out, arrays["frames"], arrays, "simulate inbetween")
    print(f"{args.out}: {len(clips)} clips of {chosen.data}")
