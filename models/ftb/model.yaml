format_version: 1
kind: streak
parts:
  room:
    command: fastobj train room --data ftb --seed 0
    seed: 0
    steps: 0
    figures:
      radius_px: 5.489
      look_misfit: 0.0007
      surfaces: 2
    settings:
      clips: 200
    files:
      room.npz: 8db094426a5f920e9705df06bcdae054f5d4f814eb23aa0e1e0babb8840e8ee0
      venue.yaml: a6cac3badd0b7e40f2abd8f4751b9770862090cf5a1c4e4d2c359bf81cc06cc7
