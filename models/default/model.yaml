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
    steps: 80000
    figures:
      recall: 0.86563
      precision: 0.92587
      across_error_radii: 0.098098
      radius_error: 0.083209
      direction_right: 0.74611
      shutter_error: 0.2281
    settings:
      examples: 500000
    files:
      encoder.npz: d8abf5fe12fbc2f20a23084b910ef1c3a1a7de3032621b45ce9aeb38d131d35a
  screen:
    command: fastobj train screen --steps 80000 --seed 0 --bfloat16
    seed: 0
    steps: 80000
    figures:
      recall: 0.72933
      precision: 0.86314
      across_error_radii: 0.1935
      radius_error: 0.14281
      direction_right: 0.63064
      shutter_error: 0.2472
    settings:
      examples: 500000
      batch: 128
    files:
      screen.npz: a3ae4e788824a87dac91d2e972d3ca8bc213d34e041b69c8d8a522b69266e3be
