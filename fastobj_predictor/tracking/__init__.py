"""Association and confirmation: which detections are one object, and which tracks are reported."""
