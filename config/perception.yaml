# The parameters that most set-ups need, at their defaults. docs/parameters.md lists them all.
# The key /** applies them in any namespace. `fastobj track --settings` reads this file too.
/**:
  ros__parameters:
    # Metres need camera_info and one of these two.
    ball: ""            # such as tennis or table_tennis
    object_radius: 0.0  # m

    plane: ""           # such as [0.0, 0.0, 1.0, 0.5]: intercepts are crossings of z = 0.5 m in the optical frame
    target_frame: ""    # such as base_link
    horizon: 0.5        # s
    venue: ""           # a file written by the save_venue service

    rectified: false    # true for an image_rect topic
    stamp_offset: 0.0   # s from an image's stamp to its mid-exposure
