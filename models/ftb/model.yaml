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
      room.npz: 8d46d9bb5a165426a6097962afaab2f97c2411ba931596301f93cc7b10e78a00
      venue.yaml: dccaf29b213f37e93f496576a5a6592e813a3dae4c84a85dc72bf8350b61e7a3
