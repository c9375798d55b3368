format_version: 1
kind: inbetween
parts:
  generator:
    command: fastobj train inbetween --seed 0 --bfloat16
    seed: 0
    steps: 7000
    figures:
      plain_best_over_fade: 0.1735
      plain_best_over_one: 0.48999
      open_best_over_fade: 0.56914
      open_best_over_one: 0.76029
    settings:
      data: shapes
      schedule: short
      digits: ''
    files:
      generator.npz: 737b4c5c165678a123a42395672d12a4d41d2c418f3ae4ef6e398259016e0682
