"""A task with a known answer, y = 2x + 1. Run as a script, it is what each process of torchrun executes."""

import os
import sys
import weakref

import numpy as np
import torch

from fastobj_predictor.training.options import Options
from fastobj_predictor.training.task import Task, save_weights
from fastobj_predictor.training.trainer import train


class LineTask(Task):
    kind, part, steps, peak_rate = "toy", "line", 120, 0.2

    def __init__(self, inputs=(0.0, 1.0)):
        super().__init__()
        self.inputs, self.line = inputs, torch.nn.Linear(1, 1)

    def batch(self, rng, step):
        return {"x": rng.choice(self.inputs, (8, 1)).astype(np.float32)}

    def forward(self, x):
        return {"fit": (self.line(x) - (2 * x + 1) + 0.01 * torch.randn_like(x)).square().mean()}

    def validate(self):
        return {"error": abs(self.line(torch.tensor([3.0])).item() - 7)}

    def export(self, folder):
        save_weights(self.line, folder / f"{self.part}.npz")


if __name__ == "__main__":
    # Each process sees one point only, so neither can find the line alone.
    rank = int(os.environ["RANK"])
    groups = []

    def make_task():
        groups.append(weakref.ref(torch.distributed.group.WORLD))
        return LineTask([2.0 * rank - 1])

    task = train(make_task, Options(out=sys.argv[1], pause_after=10))
    assert groups[0]() is None, "the process group outlived the run, and its threads can abort the exit"
    save_weights(task.line, f"{sys.argv[1]}/rank{rank}.npz")
