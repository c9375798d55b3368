"""An unfinished run on disk: weights, optimiser state and step, as plain arrays."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import read_arrays
from fastobj_predictor.io.output import opens_with, replacing

FORMAT_VERSION = 1
_is_checkpoint = opens_with(r"(?s)PK.{28}header\.npy")  # a zip file, by its first member


def save_checkpoint(path: Path, task: torch.nn.Module, optimizer: torch.optim.Optimizer, run: str, step: int) -> None:
    """`run` describes what may not change on resuming."""
    tensors = {f"weights/{name}": value for name, value in task.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors.update({f"optimizer/{index}/{name}": value for name, value in state.items()})
    arrays: dict[str, Any] = {name: value.cpu().numpy() for name, value in tensors.items()}
    with replacing(path, _is_checkpoint) as temporary, temporary.open("wb") as file:
        np.savez(file, header=json.dumps([FORMAT_VERSION, run, step]), **arrays)


def load_checkpoint(path: Path, task: torch.nn.Module, optimizer: torch.optim.Optimizer, run: str) -> int:
    """Restore the task and the optimiser, and return the number of steps done."""
    arrays = read_arrays(path)
    try:
        version, saved_run, step = json.loads(arrays.pop("header").item())
        # A later release may know of more settings.
        if version == FORMAT_VERSION and all(json.loads(run).get(k) == v for k, v in json.loads(saved_run).items()):
            weights, state = {}, optimizer.state_dict()
            for key, value in arrays.items():
                section, *names = key.split("/")
                if section == "weights":
                    weights[names[0]] = torch.from_numpy(value)
                else:
                    state["state"].setdefault(int(names[0]), {})[names[1]] = torch.from_numpy(value)
            task.load_state_dict(weights)
            optimizer.load_state_dict(state)
            # Fused optimisers need their moments laid out like the weights, which a file does not keep.
            for weight, moments in optimizer.state.items():
                moments.update({k: torch.empty_like(weight).copy_(v) for k, v in moments.items() if v.dim() == 4})
            return int(step)
    except (KeyError, IndexError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"the checkpoint {path} is damaged, or is of another network") from error
    if version != FORMAT_VERSION:
        raise InputError(f"the checkpoint {path} has format version {version}; this release reads {FORMAT_VERSION}")
    raise InputError(f"the checkpoint {path} is of another run: it has {saved_run}, and this has {run}")
