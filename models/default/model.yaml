format_version: 1
kind: streak
parts:
  confirmation:
    command: fastobj train confirmation --footage training --seed 0
    seed: 0
    steps: 6000
    figures:
      objects: 0.37922
      recall: 0.82983
      precision: 0.87489
      calibration_error: 0.011756
    settings:
      clips: 1400
      footage:
        blocks.mp4: 2868f2c62f5cfa28dabbe925fae95da7f896531630a0627e5edbc784ea42413d
        cars.mp4: d31e0ebf194cc16e50eea784e7c3b0b1bb7976a4fb9b3fec26cb92a6704cca34
        coffee.mp4: f9a439a8bf66910db3e2a9d9ea853bc24c760c8d4ca227f4c33051b1cef28c03
        people.mp4: a5964aa259099a482a8b360ffc2c57b5a30f84d5919236a4dad01f8e929ac07c
        sign_again.mkv: e6c640c718e26f2ace77fd36cade8cd10d0ccfc27fa59ce1e6be549e9235f882
        sign_bird.mkv: 16eba5058612b570ff4f9af2de276b3483b7ab50f303961fa3b907a66627416a
        sign_book.mkv: 6ddf59ef6c4fdb6907802c33dec01ed5db2e0401ecf4f3b68c6c78fede62b4dc
        sign_help.mkv: cd3c77280546591cbbc74b4f642f6c712f1fc988a33b1839412345d1e708cb63
        sign_hungry.mkv: 4e8fc203206b2caeb2b8f591db02b8f5fae2947940e201bfedec2f906a60290b
        sign_night.mkv: 402fcf62d26c69b4e510a1677e86909644dc7ef7f4920b77d0c8e24edf9ab070
        sign_please.mkv: dfac357244c49db6461889926a32364b5708f78f178f1f6eb1772f97892e60b9
        sign_school.mkv: 3b39a9bad86871018e67f20bba4c831cc6a725b604a880b678e24145d539e3ae
        sign_sorry.mkv: c3fa8df84bc29410baa6afe7b649f4bd4691a38de2c7a11e6dc605f73622f0f8
        sign_walk.mkv: 395c10f2ce5c8e6cf6545ce35c47b4b7124f8579099dda3646b04694a0b36be7
        sign_want.mkv: 788fe01c04420605fbe56b905b64444f75ebee7e4831213d00406bc50a6f2b0a
        sign_yes.mkv: 7123d9ed4c51dd0895fb039d7aaffbc6151f6a3a72c735ca0c22303240136f9c
      detector:
        encoder: 60a9f6c4171f93a34f77428cf93aa13393dca6b2fa77d45b401b454d1c2afa38
        screen: d3c92dae24a4922347591d735b4bfef38eb5e64fca2e458b5a709605c8000cab
    files:
      confirmation.npz: 842a58f4cf18810ec387e058e330a88a67a364483c8dd6bda9f4163137cafdee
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
    command: fastobj train encoder --footage training --examples 130000 --start default --steps 11000 --seed 1 --bfloat16
    seed: 1
    steps: 11000
    figures:
      recall: 0.81322
      precision: 0.86034
      across_error_radii: 0.15952
      radius_error: 0.097655
      direction_right: 0.7322
      shutter_error: 0.2376
    settings:
      footage:
        blocks.mp4: 2868f2c62f5cfa28dabbe925fae95da7f896531630a0627e5edbc784ea42413d
        cars.mp4: d31e0ebf194cc16e50eea784e7c3b0b1bb7976a4fb9b3fec26cb92a6704cca34
        coffee.mp4: f9a439a8bf66910db3e2a9d9ea853bc24c760c8d4ca227f4c33051b1cef28c03
        people.mp4: a5964aa259099a482a8b360ffc2c57b5a30f84d5919236a4dad01f8e929ac07c
        sign_again.mkv: e6c640c718e26f2ace77fd36cade8cd10d0ccfc27fa59ce1e6be549e9235f882
        sign_bird.mkv: 16eba5058612b570ff4f9af2de276b3483b7ab50f303961fa3b907a66627416a
        sign_book.mkv: 6ddf59ef6c4fdb6907802c33dec01ed5db2e0401ecf4f3b68c6c78fede62b4dc
        sign_help.mkv: cd3c77280546591cbbc74b4f642f6c712f1fc988a33b1839412345d1e708cb63
        sign_hungry.mkv: 4e8fc203206b2caeb2b8f591db02b8f5fae2947940e201bfedec2f906a60290b
        sign_night.mkv: 402fcf62d26c69b4e510a1677e86909644dc7ef7f4920b77d0c8e24edf9ab070
        sign_please.mkv: dfac357244c49db6461889926a32364b5708f78f178f1f6eb1772f97892e60b9
        sign_school.mkv: 3b39a9bad86871018e67f20bba4c831cc6a725b604a880b678e24145d539e3ae
        sign_sorry.mkv: c3fa8df84bc29410baa6afe7b649f4bd4691a38de2c7a11e6dc605f73622f0f8
        sign_walk.mkv: 395c10f2ce5c8e6cf6545ce35c47b4b7124f8579099dda3646b04694a0b36be7
        sign_want.mkv: 788fe01c04420605fbe56b905b64444f75ebee7e4831213d00406bc50a6f2b0a
        sign_yes.mkv: 7123d9ed4c51dd0895fb039d7aaffbc6151f6a3a72c735ca0c22303240136f9c
      examples: 130000
      batch: 128
      start: 88dde22223e0692df916c2e60d4bf863b6cba340de591e8ad31c48bfeba2d450
    files:
      encoder.npz: 60a9f6c4171f93a34f77428cf93aa13393dca6b2fa77d45b401b454d1c2afa38
  screen:
    command: fastobj train screen --footage training --examples 130000 --start default --steps 25000 --seed 1 --bfloat16
    seed: 1
    steps: 25000
    figures:
      recall: 0.73595
      precision: 0.82131
      across_error_radii: 0.18413
      radius_error: 0.12711
      direction_right: 0.51732
      shutter_error: 0.20408
    settings:
      footage:
        blocks.mp4: 2868f2c62f5cfa28dabbe925fae95da7f896531630a0627e5edbc784ea42413d
        cars.mp4: d31e0ebf194cc16e50eea784e7c3b0b1bb7976a4fb9b3fec26cb92a6704cca34
        coffee.mp4: f9a439a8bf66910db3e2a9d9ea853bc24c760c8d4ca227f4c33051b1cef28c03
        people.mp4: a5964aa259099a482a8b360ffc2c57b5a30f84d5919236a4dad01f8e929ac07c
        sign_again.mkv: e6c640c718e26f2ace77fd36cade8cd10d0ccfc27fa59ce1e6be549e9235f882
        sign_bird.mkv: 16eba5058612b570ff4f9af2de276b3483b7ab50f303961fa3b907a66627416a
        sign_book.mkv: 6ddf59ef6c4fdb6907802c33dec01ed5db2e0401ecf4f3b68c6c78fede62b4dc
        sign_help.mkv: cd3c77280546591cbbc74b4f642f6c712f1fc988a33b1839412345d1e708cb63
        sign_hungry.mkv: 4e8fc203206b2caeb2b8f591db02b8f5fae2947940e201bfedec2f906a60290b
        sign_night.mkv: 402fcf62d26c69b4e510a1677e86909644dc7ef7f4920b77d0c8e24edf9ab070
        sign_please.mkv: dfac357244c49db6461889926a32364b5708f78f178f1f6eb1772f97892e60b9
        sign_school.mkv: 3b39a9bad86871018e67f20bba4c831cc6a725b604a880b678e24145d539e3ae
        sign_sorry.mkv: c3fa8df84bc29410baa6afe7b649f4bd4691a38de2c7a11e6dc605f73622f0f8
        sign_walk.mkv: 395c10f2ce5c8e6cf6545ce35c47b4b7124f8579099dda3646b04694a0b36be7
        sign_want.mkv: 788fe01c04420605fbe56b905b64444f75ebee7e4831213d00406bc50a6f2b0a
        sign_yes.mkv: 7123d9ed4c51dd0895fb039d7aaffbc6151f6a3a72c735ca0c22303240136f9c
      examples: 130000
      batch: 128
      start: 5267f64edd34d5612bf0c5777fe5702eec555eb5bf4041fd689ef4b744e77402
    files:
      screen.npz: d3c92dae24a4922347591d735b4bfef38eb5e64fca2e458b5a709605c8000cab
