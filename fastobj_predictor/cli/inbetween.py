"""`fastobj inbetween`: several plausible sequences between a start and an end."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.settings import check_fields, setting


@dataclass(frozen=True)
class Sampling:
    """How much to infer."""

    frames: int = setting(3, "How many frames lie between two pictures.", limits=(1, 127))
    samples: int = setting(8, "How many sequences to infer.", limits=(1, 64))
    seed: int = setting(0, "Chooses the samples.", limits=(0, 2**32 - 1))

    def __post_init__(self) -> None:
        check_fields(self)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("start", type=Path, metavar="START", help="The picture before the gap.")
    parser.add_argument("end", type=Path, metavar="END", help="The picture after it.")
    parser.add_argument(
        "--model", required=True, metavar="NAME", help="shapes, mnist, or a folder from `fastobj train inbetween`."
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="F",
        help="An .npz of the inferred frames; or, with the two ends, an .mp4, a .gif, a .png grid or a folder.",
    )
    options.add_fields(parser, Sampling)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from fastobj_predictor.io.clips import check_name, write_clips
    from fastobj_predictor.io.pictures import read_picture

    sampling = Sampling(**options.given_fields(args, Sampling))
    check_name(args.out)
    options.check_distinct([args.start, args.end], [args.out])
    pictures = [np.atleast_3d(read_picture(path)) for path in (args.start, args.end)]
    start, end = (np.broadcast_to(picture[..., ::-1], (*picture.shape[:2], 3)).copy() for picture in pictures)

    from fastobj_predictor.papers.inbetween_model import InbetweenModel

    samples = InbetweenModel(args.model).sample(start, end, sampling.frames, sampling.samples, sampling.seed)
    write_clips(args.out, np.array([[start, *sample, end] for sample in samples]), {"frames": samples})
    print(f"{args.out}: {sampling.samples} samples of {sampling.frames} frames")
