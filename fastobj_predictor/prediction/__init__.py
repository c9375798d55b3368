"""From sightings to forecasts: physics, filters, tracks and the venue."""
