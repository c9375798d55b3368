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
    command: fastobj train encoder --seed 0 --bfloat16
    seed: 0
    steps: 72000
    figures:
      recall: 0.9273
      precision: 0.93707
      across_error_radii: 0.082378
      radius_error: 0.070129
      direction_right: 0.79459
      shutter_error: 0.18823
    settings:
      examples: 500000
    files:
      encoder.onnx: 2f090630f28687567bbc32368abf0d02a9ab860992799948f78de4b5f2566b5e
