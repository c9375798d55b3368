format_version: 1
kind: streak
parts:
  correction:
    command: fastobj train correction --seed 0
    seed: 0
    steps: 6000
    figures:
      physics_error_m_s2: 0.56121
      corrected_error_m_s2: 0.0044198
    settings: {}
    files:
      correction.npz: 5b49ccc56678aaa21e91c08e0730317e8cdab38528200cd981a2e243aa802705
  encoder:
    command: ''
    seed: 0
    steps: 34000
    figures:
      recall: 0.9204
      precision: 0.94211
      across_error_radii: 0.093505
      radius_error: 0.073341
      direction_right: 0.7695
      shutter_error: 0.14422
    settings:
      examples: 320000
    files:
      encoder.onnx: 4c2980391e897a2a60dd79cc97bb16a94a1d16e978b54233ee9e5a072bb3da4b
