"""The one training loop. Under `torchrun`, each process takes its own batches and all train one model."""

import functools
import json
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

# Its default arguments bind the process group that exists on import. Left for torch to import later, it would keep
# ours alive, and the group's threads abort the process if they still run when Python exits.
import torch.distributed.nn
from torch import distributed
from torch.utils.data import DataLoader
from tqdm import tqdm

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import CARD, Part, digest, existing_parts, recorded_files, write_card
from fastobj_predictor.io.output import check_file
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.training.checkpoint import load_checkpoint, save_checkpoint
from fastobj_predictor.training.options import Options
from fastobj_predictor.training.task import Task

LOSS_MEMORY = 0.98  # the progress bar shows losses averaged over about 50 steps


def train(make_task: Callable[[], Task], options: Options, command: str = "") -> Task:
    """Train, and write the weights and their record into `options.out`. The task is made after seeding."""
    with _processes(options.device) as (device, rank):
        torch.manual_seed(options.seed)
        task = make_task().to(device)
        folder, steps = Path(options.out or f"runs/{task.part}"), options.steps or task.steps
        _check_folder(folder, task.kind, [f"{task.part}.npz"])
        folder.mkdir(parents=True, exist_ok=True)
        optimizer = task.optimizer(task.parameters())
        checkpoint = folder / f"{task.part}.checkpoint.npz"
        run = json.dumps({"steps": steps, "seed": options.seed, **task.settings()})
        if checkpoint.exists() and not options.resume:
            raise InputError(f"{checkpoint} holds an unfinished run: pass --resume, or delete it")
        done = load_checkpoint(checkpoint, task, optimizer, run) if checkpoint.exists() else 0

        for step in _optimise(task, optimizer, options, range(done, steps), rank):
            if rank:
                continue
            if step < steps:
                save_checkpoint(checkpoint, task, optimizer, run, step)
            with torch.no_grad():
                figures = {name: float(f"{value:.5g}") for name, value in task.eval().validate().items()}
            tqdm.write(f"step {step} of {steps}: " + ", ".join(f"{name} {value:g}" for name, value in figures.items()))
            done = step
        if rank == 0 and done == steps:
            _publish(task.cpu(), folder, Part(command, options.seed, steps, figures, task.settings(), {}))
            checkpoint.unlink(missing_ok=True)
            print(f"wrote {folder}")
        elif rank == 0:
            print(f"paused: go on from {checkpoint} with --resume")
    return task


@contextmanager
def _processes(device_type: str) -> Iterator[tuple[torch.device, int]]:
    """This process's device and rank, inside the process group if there is one."""
    if device_type == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but this torch finds no CUDA device")
    device = torch.device("cpu")
    if device_type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    if not distributed.is_torchelastic_launched():
        yield device, 0
        return
    distributed.init_process_group("nccl" if device_type == "cuda" else "gloo")
    try:
        yield device, distributed.get_rank()
    finally:
        distributed.destroy_process_group()


def _optimise(task: Task, optimizer: torch.optim.Optimizer, options: Options, steps: range, rank: int) -> Iterator[int]:
    """Take the steps, and yield the number done whenever a checkpoint is due."""
    model: torch.nn.Module = task
    if distributed.is_initialized():
        model = torch.nn.parallel.DistributedDataParallel(task, find_unused_parameters=True)
    interval, started = -(-steps.stop // options.checkpoints), time.monotonic()
    shown: dict[str, float] = {}
    # Workers are forked, and only ever run NumPy. They make batches ahead, which keeps a GPU fed.
    draw, ahead = functools.partial(_draw, task, options.seed, rank), options.workers * task.costly_batches
    batches = DataLoader(steps, None, collate_fn=draw, num_workers=ahead * (ahead > 1))  # type: ignore[arg-type,var-annotated]
    with tqdm(batches, task.part, steps.stop, initial=steps.start, unit="step", disable=True if rank else None) as bar:
        for step, seed, batch in bar:
            torch.default_generator.manual_seed(seed)
            if task.device.type == "cuda":
                torch.cuda.manual_seed(seed)
            for group in optimizer.param_groups:
                group["lr"] = task.rate((step + 0.5) / steps.stop) * group.get("rate_scale", 1.0)
            model.train()
            with torch.autocast(task.device.type, torch.bfloat16, enabled=options.bfloat16):
                losses = model(**task.tensors(batch))
            each = torch.stack([loss.float() for loss in losses.values()])
            optimizer.zero_grad()
            each.sum().backward()
            if np.isfinite(task.max_gradient_norm):
                torch.nn.utils.clip_grad_norm_(task.parameters(), task.max_gradient_norm, foreach=True)
            optimizer.step()

            for name, loss in zip(losses, each.tolist()):  # the one wait for a GPU
                if not math.isfinite(loss):
                    raise InputError(f"training diverged: the loss is {loss} at step {step + 1}")
                shown[name] = LOSS_MEMORY * shown.get(name, loss) + (1 - LOSS_MEMORY) * loss
            bar.set_postfix(shown, refresh=False)
            pause = options.pause_after > 0 and _anyone(time.monotonic() - started > 60 * options.pause_after, task)
            if pause or (step + 1) % interval == 0 or step + 1 == steps.stop:
                yield step + 1
            if pause:
                return


def _draw(task: Task, seed: int, rank: int, step: int) -> tuple[int, int, dict[str, Array]]:
    """A step's seed for torch, and its batch: from its number, so that a resumed run sees what an unbroken one does."""
    rng = np.random.default_rng([seed, rank, step])
    return step, int(rng.integers(2**63)), task.batch(rng, step)


def _anyone(flag: bool, task: Task) -> bool:
    """Whether the flag is set in any process: they must all stop at the same step."""
    votes = torch.tensor(int(flag), device=task.device)
    if distributed.is_initialized():
        distributed.all_reduce(votes)
    return bool(votes)


def _check_folder(folder: Path, kind: str, names: Iterable[str]) -> None:
    """Refuse a model of another kind, and a file of one of these names that the folder's card does not record."""
    own = recorded_files(folder) if existing_parts(folder, kind) else []
    for name in names:
        check_file(folder / name, lambda file: file.name in own)


def _publish(task: Task, folder: Path, part: Part) -> None:
    """Export beside the folder's files, which are replaced only once all of the new ones are complete."""
    with tempfile.TemporaryDirectory(dir=folder) as name:
        staged = Path(name)
        task.export(staged)
        part.files.update({file.name: digest(file) for file in sorted(staged.iterdir())})
        _check_folder(folder, task.kind, part.files)
        write_card(staged, task.kind, {**existing_parts(folder, task.kind), task.part: part})
        for file in (*part.files, CARD):
            (staged / file).replace(folder / file)
