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
    command: fastobj train screen --examples 250000 --seed 0 --bfloat16
    seed: 0
    steps: 40000
    figures:
      recall: 0.81744
      precision: 0.89021
      across_error_radii: 0.12856
      radius_error: 0.1186
      direction_right: 0.56894
      shutter_error: 0.26784
    settings:
      examples: 250000
    files:
      screen.npz: 08c49f988b63089b95ac2fe1074a7d7641d05cf97f471787e140a621d9d0bb62
