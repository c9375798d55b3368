"""From pictures to sightings: background, candidates, motion encoder, refinement and decoder."""
