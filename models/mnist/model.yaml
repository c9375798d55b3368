format_version: 1
kind: inbetween
parts:
  generator:
    command: fastobj train inbetween --data mnist --seed 0 --bfloat16
    seed: 0
    steps: 7000
    figures:
      plain_best_over_fade: 0.38696
      plain_best_over_one: 0.5022
      open_best_over_fade: 0.61485
      open_best_over_one: 0.62769
    settings:
      data: mnist
      schedule: short
      digits: ''
    files:
      generator.npz: a088ce98ba88f1f85702db66ff151d986521df7a2efae351dbf24f4bec55e4e7
