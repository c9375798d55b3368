format_version: 1
kind: streak
parts:
  encoder:
    command: ''
    seed: 0
    steps: 16000
    figures:
      recall: 0.92063
      precision: 0.93737
      across_error_radii: 0.090792
      radius_error: 0.084302
      direction_right: 0.54507
      shutter_error: 0.2314
    settings:
      examples: 140000
    files:
      encoder.onnx: 45302788e55b3bc121ba2efaf8d6ddc8212290b2ceeb714bf912d04ababdd498
