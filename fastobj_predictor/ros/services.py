"""The perception node's services."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.venue_file import load_venue
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.srv import VenueFile


def offer_services(node: Node, pipeline: Pipeline, diagnostics: Diagnostics) -> None:
    """Each answers with `success`, and with the cause in `message` if it failed."""

    def offer(name: str, service_type: Any, action: Callable[[Any], None]) -> None:
        def respond(request: Any, response: Any) -> Any:
            try:
                action(request)
                response.success = True
            except (InputError, OSError) as error:
                response.message = str(error)
                diagnostics.warn(name, f"{name} failed: {error}")
            return response

        node.create_service(service_type, f"~/{name}", respond)

    def load(request: Any) -> None:
        path = _venue_path(request)
        load_venue(path)  # a bad file is refused before anything changes
        # The pipeline reads a venue when its name changes, and this file may have been rewritten under the same name.
        for outcome in node.set_parameters([Parameter("venue", value=name) for name in ("", str(path))]):
            if not outcome.successful:
                raise InputError(outcome.reason)

    offer("reset", Trigger, lambda _: pipeline.reset())
    offer("forget_venue", Trigger, lambda _: pipeline.forget_venue())
    offer("save_venue", VenueFile, lambda request: pipeline.save_venue(_venue_path(request)))
    offer("load_venue", VenueFile, load)


def _venue_path(request: Any) -> Path:
    """Any node on the network can ask, so the name is held to that of a YAML file."""
    path = Path(request.path)
    if path.suffix not in (".yaml", ".yml"):
        raise InputError(f"a venue's file name ends in .yaml, and {request.path!r} does not")
    return path
