format_version: 1
kind: inbetween
parts:
  generator:
    command: fastobj train inbetween --data mnist --seed 0 --bfloat16
    seed: 0
    steps: 10000
    figures:
      plain_best_over_fade: 0.33132
      plain_best_over_one: 0.47389
      open_best_over_fade: 0.4846
      open_best_over_one: 0.53493
    settings:
      data: mnist
      schedule: short
      digits: ''
    files:
      generator.npz: 3779787a64b0104fda680d01fa36b785dc4786588d16b3aca23264506443bca5
