"""From detections to forecasts: physics, filters, tracks and the venue."""
