"""Evaluates recordings, several at a time."""

import dataclasses
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.advice import advise
from fastobj_predictor.evaluation.gallery import Gallery, Thumbnail
from fastobj_predictor.evaluation.labels import LabelFile, read_labels
from fastobj_predictor.evaluation.poses import PoseLabels
from fastobj_predictor.evaluation.scoring import FAR_S, HORIZONS_S, Scorer
from fastobj_predictor.io.bag_source import BagSource
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.replay import replay
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.result import Status
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.log import log
from fastobj_predictor.support.workers import in_processes


@dataclass(frozen=True)
class Job:
    """One recording under one set of settings. It can be sent to another process."""

    path: Path
    open: Callable[[Path, Settings], Source]
    variant: str
    settings: Settings
    labels: Path | None = None
    pose_topic: str | None = None
    camera_pose: tuple[float, ...] = ()


@dataclass(frozen=True)
class Run:
    """What a job gave: plain values for the JSON, and images for the report."""

    summary: dict[str, Any]
    flights: list[Thumbnail]
    worst: list[Thumbnail]


def evaluate_all(jobs: Sequence[Job], processes: int) -> list[Run]:
    """The runs, in the order of the jobs."""
    if min(processes, len(jobs)) == 1:
        return [evaluate(job, progress=True) for job in jobs]
    runs = dict(tqdm(in_processes(evaluate, jobs, processes), total=len(jobs), unit="run", disable=None))
    return [runs[number] for number in range(len(jobs))]


def evaluate(job: Job, progress: bool = False) -> Run:
    """Run the pipeline over one recording, scoring as it goes."""
    source = job.open(job.path, job.settings)
    labels, pipeline = _labels(job, source), Pipeline(job.settings, source.camera)
    horizon = max(horizon for horizon in HORIZONS_S if horizon <= min(FAR_S, job.settings.horizon))
    scorer, gallery = Scorer(job.settings, pipeline), Gallery(horizon)
    started, first_ns = time.perf_counter(), None
    for index, (frame, result) in enumerate(replay(pipeline, source, progress)):
        known = labels(index, result.stamp_ns, frame.pose if frame else None) if labels else None
        misses = scorer.add(result, known)
        if frame and result.status is not Status.DROPPED:
            first_ns = frame.stamp_ns if first_ns is None else first_ns
            gallery.add(index, (frame.stamp_ns - first_ns) / 1e9, frame.image, result, misses)
    summary, elapsed = scorer.summary(), time.perf_counter() - started
    advice = [*advise(summary), *(f"The pipeline warned: {text}." for text in pipeline.warnings.values())]
    if isinstance(labels, LabelFile) and (last := max(labels.frames, default=0)) > index:
        advice.insert(0, f"The labels go on to frame {last}, but the last frame is {index}. Do they belong together?")
        log.warning("%s: %s", job.labels, advice[0])
    about = {
        "input": str(job.path),
        "variant": job.variant,
        "labels": str(job.labels or job.pose_topic or "") or None,
        "settings": dataclasses.asdict(job.settings),
        "times_real_time": summary["footage"]["duration_s"] / elapsed,
        "pictured_horizon_s": horizon,
    }
    return Run(about | summary | {"advice": advice}, *gallery.finish())


def _labels(job: Job, source: Source) -> LabelFile | PoseLabels | None:
    if job.pose_topic is None:
        return read_labels(job.labels, source.names) if job.labels else None
    if not isinstance(source, BagSource):
        raise InputError(f"{job.path} is not a bag, so it has no topic {job.pose_topic}")
    return PoseLabels(source, job.pose_topic, job.settings, job.camera_pose)
