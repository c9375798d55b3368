import numpy as np
import pytest

from fastobj_predictor.papers.inbetween_task import InbetweenTask
from fastobj_predictor.papers.options import InbetweenOptions, PaperOptions
from fastobj_predictor.papers.paper_task import PaperTask


def learning(task, step):
    """The names of the weights that a step moves."""
    task.zero_grad()
    sum(task(**task.tensors(task.batch(np.random.default_rng(0), step))).values()).backward()
    return {name for name, weight in task.named_parameters() if weight.grad is not None}


def test_the_first_papers_schedule_and_losses():
    task = PaperTask(PaperOptions("ftb", "published", ablation=True))
    assert task.steps == 140 * 4700 * 8 // 32
    assert [task.rate(epoch / 140) for epoch in (0, 40, 138)] == pytest.approx([2e-4, 2e-4, 1.9e-4])
    assert learning(task, 0) == dict(task.named_parameters()).keys()


def test_balls_are_taught_topmost_first():
    batch = PaperTask(PaperOptions(schedule="published")).batch(np.random.default_rng(0), 0)
    for frames, windows in zip(batch["frames"], batch["windows"]):
        top = np.flatnonzero(frames[1].any(axis=(1, 2)))[0]
        assert windows[0, 1, :, 1].min() < top + 4


@pytest.mark.parametrize(("schedule", "turns"), [("short", "cgcg"), ("published", "cccccgc")])
def test_critic_and_generator_take_turns(schedule, turns):
    task = InbetweenTask(InbetweenOptions(schedule=schedule))
    assert "".join(name for step in range(len(turns)) for name in {n[0] for n in learning(task, step)}) == turns
