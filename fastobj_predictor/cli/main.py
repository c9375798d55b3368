"""Finds fast objects by their motion blur, and forecasts where they will go."""

import argparse
import importlib
import re
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from fastobj_predictor import __version__
from fastobj_predictor.errors import InputError
from fastobj_predictor.support.log import log_to_terminal

# "a b" is kind b of command a: an entry of cli/a's KINDS, or else the module cli/a/b.py. Either has
# add_arguments(parser) and run(args), which may return an exit code. Only the chosen one is imported.
COMMANDS = {
    "track": "Find, follow and forecast the objects in a recording.",
    "evaluate": "Report how good the forecasts are on recordings, with or without labels.",
    "calibrate": "Refine further cameras' poses and time offsets from a bag of a few throws.",
    "finetune": "Fit a model to recordings of one venue, without labels.",
    "predict": "Draw the frames that will follow a recording's, or two-frame clips'.",
    "inbetween": "Infer the frames that are missing between a start and an end.",
    "simulate scene": "Throw balls in a simulated room, as a video or a bag with exact labels.",
    "simulate rig": "Throw balls at a simulated robot, as a bag of cameras, depth, tf and an IMU, with exact labels.",
    "simulate paper": "Make the first paper's drifting balls (FDB) or thrown ball (FTB).",
    "simulate inbetween": "Make the second paper's 2D Shapes or Moving MNIST.",
    "train encoder": "Train the motion encoder on simulated clips.",
    "train screen": "Train the pre-classifier, which spares the encoder the blobs that are plainly no object.",
    "train confirmation": "Train the network that decides which tracks are objects.",
    "train correction": "Train the prediction network on what the physics leaves out of simulated flights.",
    "train room": "Fit a venue and a ball's appearance to labelled clips of one room, as the models fdb and ftb are.",
    "train paper": "Train the first paper's model, which predicts frames of drifting or thrown balls.",
    "train inbetween": "Train the second paper's model, which infers missing frames of shapes or digits.",
    "benchmark future": "Hold future frames against labelled recordings, or time their node.",
    "benchmark paper": "Run the first paper's experiments on its model and on ours, and write them as a page.",
    "benchmark finetune": "Measure what fine-tuning gains, loss by loss, on a simulated venue or on recordings.",
    "benchmark inbetween": "Measure how well missing frames are inferred, beside a cross-fade and optical flow.",
    "benchmark stages": "Measure what the encoder and the refinement add, by switching them off.",
    "benchmark intercepts": "Measure the error of intercepts against the time left, on a labelled recording.",
    "benchmark speed": "Time each stage, each command and, with ROS, the node's answers beside an empty node's.",
    "benchmark memory": "Measure each command's peak memory on a recording, and on one ten times as long.",
    "benchmark pair": "Feed the node a stereo pair at its full rate, and count the pairs that it answers.",
    "benchmark soak": "Send the node many frames with faults mixed in, and watch its memory and latency.",
    "compile": "Compile the pipeline for this machine now, so that the first start is quick.",
    "demo": "Run the real nodes on the simulator or on a video, and write an annotated video. Needs ROS.",
    "benchmark bags": "Check that bags give a video's tracks, and time `evaluate` on short and long ones.",
}
# Commands that have kinds: their summary, and the kind that runs when none is named.
GROUPS: dict[str, tuple[str, str]] = {
    "simulate": ("Make labelled footage.", "scene"),
    "train": ("Train a model on simulated data.", "encoder"),
    "benchmark": ("Measure speed, memory and accuracy on this machine.", "speed"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser(words: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """The parser, with the arguments of the command that `words` begin with, or of every command."""
    parser = _Parser(prog="fastobj", description=__doc__)
    parser.add_argument("--version", action="version", version=f"fastobj {__version__}")
    branches: dict[str, Any] = {"": parser.add_subparsers(title="commands", metavar="COMMAND", required=True)}
    for name, summary in COMMANDS.items():
        group, _, leaf = name.rpartition(" ")
        if group not in branches:
            about, default = GROUPS[group]
            branch = branches[""].add_parser(group, help=about, description=f"{about} The default kind is {default}.")
            branches[group] = branch.add_subparsers(title="kinds", metavar="KIND", required=True)
        command = branches[group].add_parser(leaf, help=summary, description=summary)
        if words is None or name.split() == list(words[: len(name.split())]):
            home = importlib.import_module(f"{__package__}.{group}".rstrip("."))
            chosen = getattr(home, "KINDS", {}).get(leaf) or importlib.import_module(f".{leaf}", home.__name__)
            chosen.add_arguments(command)
            command.set_defaults(run=chosen.run)
    return parser


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. A default kind is filled in, and `-1,0,0,2` is a value, where argparse sees a flag."""
    words: list[str] = []
    for word in argv:
        if words and re.fullmatch(r"--[\w-]+", words[-1]) and re.match(r"-\.?\d", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    default = GROUPS[words[0]][1] if words and words[0] in GROUPS else None
    if default and (len(words) == 1 or (words[1].startswith("-") and words[1] not in ("-h", "--help"))):
        words.insert(1, default)
    return build_parser(words).parse_args(words)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    args = parse(sys.argv[1:] if argv is None else argv)
    log_to_terminal()
    # Being told to stop unwinds like Ctrl-C does, so that no half-written output stays behind.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return args.run(args) or 0
    except BrokenPipeError:
        sys.stdout = None  # `| head` has seen enough, and Python must not flush into the closed pipe
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        print("fastobj:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        print('fastobj: this needs torch: run pip install ".[train]" in the source folder', file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, before)
