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
      room.npz: 893db4aadc7d883bdd9b70557c946553861dd6f5750e9fc8b07cb9a0f6dce718
      venue.yaml: 1bde06b4ebf8dc939b02c3dd5bd38d580944833bb664cafdd9222eb485b77a53
