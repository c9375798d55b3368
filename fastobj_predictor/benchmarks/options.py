"""The benchmarks' own settings. Free of NumPy, so that the command line can read them quickly."""

from dataclasses import dataclass

from fastobj_predictor.settings import Checked, setting


@dataclass(frozen=True)
class BagOptions(Checked):
    """The footage that is measured."""

    seconds: float = setting(6.0, "The short bags' length; the long ones are ten times that.", limits=(0.1, 60))
    height: int = setting(720, "Of the 16:9 image, in pixels.", limits=(90, 2160))
    fps: float = setting(30.0, "Frames a second.", limits=(5, 240))


@dataclass(frozen=True)
class VenueOptions(Checked):
    """The simulated venue, for when no recording is given."""

    air: str = setting(
        "wind", "What bends the flights. The paper's model has its own room.", choices=("wind", "spin", "calm")
    )
    seconds: float = setting(60.0, "Of footage to fine-tune on.", limits=(5, 600))
    unseen: float = setting(20.0, "Seconds of other flights to score on.", limits=(2, 600))
    seed: int = setting(0, "Of the room and its flights.", limits=(0, 2**31))


@dataclass(frozen=True)
class GapOptions(Checked):
    """Which clips to measure on."""

    on: str = setting(
        "all", "The paper's sprites, flights with frames cut out, or both.", choices=("all", "sprites", "flights")
    )
    rooms: int = setting(4, "Simulated rooms to cut frames out of.", limits=(1, 100))
    passes: int = setting(2, "Runs over each flight, with the cuts in other places.", limits=(1, 8))
    clips: int = setting(0, "Clips of each kind; 0 for as many as the paper tests on.", limits=(0, 10_000))
    digits: str = setting("", "MNIST's images, if the model was trained on a file of them.")
    seed: int = setting(0, "Chooses the clips.", limits=(0, 2**31 - 1))


@dataclass(frozen=True)
class MemoryOptions(Checked):
    """What to measure."""

    seconds: float = setting(12.0, "The length of the shorter recording.", limits=(1, 360))
    objects: int = setting(1, "How many are thrown side by side.", limits=(1, 16))
    only: str = setting("", "Measure only the rows whose names begin so, as in track,evaluate.")


@dataclass(frozen=True)
class PageOptions(Checked):
    """What is measured, and on what."""

    out: str = setting("out", "The folder that the page goes into.")
    clips: int = setting(100, "Clips of each set.", limits=(1, 1000))
    data: str = setting("", "A folder with fdb1.npz to fdb3.npz of the authors' paths, to measure on as well.")
    paper_model: str = setting("paper", "The published model's weights; empty to leave it out.")


@dataclass(frozen=True)
class PairOptions(Checked):
    """The stereo pair."""

    width: int = setting(848, "In pixels.", limits=(64, 1920))
    height: int = setting(480, "In pixels.", limits=(64, 1200))
    fps: float = setting(60.0, "Pairs a second.", limits=(5, 120))
    seconds: float = setting(30.0, "How long it feeds the node.", limits=(0.1, 600))
    mount: str = setting("fixed", "What carries it. The node gets no tf.", choices=("fixed", "pan", "drive", "wrist"))


@dataclass(frozen=True)
class SoakOptions(Checked):
    """How long to run."""

    frames: int = setting(200_000, "How many healthy frames to send.", limits=(100, 10**8))


@dataclass(frozen=True)
class SpeedOptions(Checked):
    """What to measure."""

    full: bool = setting(False, "Time everything from 320x240 to 4K, with 0, 1, 4 and 16 objects.")
    stages: bool = setting(True, "Time the pipeline's stages, its threads, and what is made of its results.")
    commands: bool = setting(True, "Time the commands, from start to exit.")
    node: bool = setting(True, "Time the node; without --full at 1280x720 and 50 Hz.")
    frames: int = setting(60, "Frames for each row of times.", limits=(10, 300))
    seconds: int = setting(10, "How long each camera feeds each node.", limits=(2, 600))
    seed: int = setting(0, "Chooses the simulated room.", limits=(0, 2**31 - 1))
