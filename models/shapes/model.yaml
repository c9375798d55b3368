format_version: 1
kind: inbetween
parts:
  generator:
    command: fastobj train inbetween --seed 0 --bfloat16
    seed: 0
    steps: 6000
    figures:
      plain_best_over_fade: 0.13748
      plain_best_over_one: 0.36249
      open_best_over_fade: 0.38717
      open_best_over_one: 0.51675
    settings:
      data: shapes
      schedule: short
      digits: ''
    files:
      generator.npz: a566a9627f9b5cb2fe38ea9f7a83a304acef3848ecc2dd81230bae580d5c7286
