"""Fine-tunes the pipeline's own kind of model: the encoder's heads, the venue and the prediction network."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from fastobj_predictor.finetune import held_back
from fastobj_predictor.finetune.encoder_fit import fit_encoder
from fastobj_predictor.finetune.excerpts import find_cut, read_enough, split
from fastobj_predictor.finetune.flights import follow, free_arcs
from fastobj_predictor.finetune.prediction_fit import fit_prediction
from fastobj_predictor.finetune.recording import Record, record
from fastobj_predictor.finetune.tuner import LOSSES, Errors, Files, Tuner, archived, write_model
from fastobj_predictor.finetune.venue_fit import fit_venue
from fastobj_predictor.imagery.replayed import with_stamped_rate
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.model import VENUE_FILE, load_model
from fastobj_predictor.io.model_folder import ModelFolder
from fastobj_predictor.io.venue_file import save_venue
from fastobj_predictor.perception.encoder import ENCODER
from fastobj_predictor.prediction import correction
from fastobj_predictor.settings import Settings
from fastobj_predictor.venue.venue import Venue


class StreakTuner(Tuner):
    """Without labels, objects are where the model as it was saw them. Every variant is held against those places."""

    slack: ClassVar[Mapping[str, float]] = {held_back.MISSED: 0.02}  # the model as it was cannot miss what it saw

    def __init__(self, base: ModelFolder, sources: Sequence[Source], settings: Settings) -> None:
        self.base, self.settings, self._weights = base, settings, base.weights(correction.PART)
        self._encoder, self._venue = base.weights(ENCODER), load_model(settings.model).venue or Venue()
        sources = [with_stamped_rate(source) for source in sources]
        records, lengths = read_enough(sources, record(sources, settings), lambda one: len(one.examples))
        counts = held_back.detections_in(labels := held_back.own_labels(records))
        cut = find_cut(counts)
        self.fitted, self.held_back, self._records = sum(counts[:cut]), sum(counts[cut:]), records[:cut]
        self._sources, self.footage = split(sources, lengths, 0, cut), held_back.after(sources, lengths, labels, cut)

    def variants(self) -> Iterator[tuple[str, Files]]:
        """Once only: the records of the first reading make room for those of the second."""
        learning, records, self._records = replace(self.settings, learn_venue=True), self._records, []
        watched, flights = follow(records, learning, self._venue, correction.pack(self._weights))
        examples = [example for flight in flights for example, _ in flight]
        del flights
        yield "Venue as learned live", _venue_file(watched)
        for name, files in self._motion(records, [*LOSSES]):
            yield f"Venue{name}", files
        if not examples:
            return
        # As in the paper, the prediction network then learns from what the new encoder reads.
        heads = {f"{ENCODER}.npz": archived(fit_encoder(self._encoder, examples))}
        del records, examples
        with tempfile.TemporaryDirectory() as scratch:
            model = write_model(Path(scratch, "model"), self.base, heads)
            records = [one for _, one in record(self._sources, replace(learning, model=str(model)))]
        for name, files in self._motion(records, ["L_PF"]):
            yield f"Venue + L_EF{name}", {**heads, **files}

    def _motion(self, records: Sequence[Record], losses: Sequence[str]) -> Iterator[tuple[str, Files]]:
        """The venue, and then the prediction network by each of the losses, with the venue that goes with it."""
        learning, packed = replace(self.settings, learn_venue=True), correction.pack(self._weights)
        venue = fit_venue(records, learning, self._venue, packed)
        yield "", _venue_file(venue)
        arcs = free_arcs(records, learning, venue, packed)
        for name in losses:
            weights = fit_prediction(self._weights, arcs, venue, LOSSES[name])
            settled, _ = follow(records, learning, venue, correction.pack(weights))
            yield f" + {name}", {f"{correction.PART}.npz": archived(weights), **_venue_file(settled)}

    def errors(self, models: Sequence[Path]) -> list[Errors]:
        return held_back.forecast_errors(models, self.settings, self.footage)


def _venue_file(venue: Venue) -> Files:
    with tempfile.TemporaryDirectory() as scratch:
        save_venue(venue, path := Path(scratch, VENUE_FILE))
        return {VENUE_FILE: path.read_bytes()}
