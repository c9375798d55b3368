format_version: 1
kind: streak
parts:
  room:
    command: fastobj train room --data train.npz --seed 0
    seed: 0
    steps: 0
    figures:
      radius_px: 2.439
      look_misfit: 0.0385
      surfaces: 4
    settings:
      clips: 800
    files:
      room.npz: 979b3e885c25d403a18927e44a92470eca41c90282097d19b106e74790de8b3f
      venue.yaml: 8cf9004581818cc837c8aea60ae7fcedf70afec3d517edff5ab38084110b5a12
