"""From images to detections: background, candidates, motion encoder, refinement and decoder."""
