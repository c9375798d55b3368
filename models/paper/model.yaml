format_version: 1
kind: paper
parts:
  fdb:
    command: fastobj train paper --ablation --seed 0 --bfloat16
    seed: 0
    steps: 14000
    figures:
      fdb1_pe: 290.13
      fdb1_sse: 9.8212
      fdb1_ssim: 0.88347
      fdb2_pe: 1313.2
      fdb2_sse: 21.154
      fdb2_ssim: 0.76383
      fdb3_pe: 4287.5
      fdb3_sse: 29.256
      fdb3_ssim: 0.68718
    settings:
      room: fdb
      schedule: short
      ablation: true
    files:
      fdb.npz: 01501c9d7e623ad2811ec30615a2f3fbcab44ed0811f79460247fa125b32ac50
  ftb:
    command: fastobj train paper --room ftb --seed 0 --bfloat16
    seed: 0
    steps: 3500
    figures:
      ftb_pe: 4.2195
      ftb_sse: 6.1095
      ftb_ssim: 0.98304
    settings:
      room: ftb
      schedule: short
      ablation: false
    files:
      ftb.npz: eb0e440c6a770dca6001b1e81d2b2c0e9142f086769065da82dcdac10fed010c
