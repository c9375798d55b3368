# The parameters that most set-ups need, at their defaults. docs/parameters.md lists them all.
# The key /** applies them in any namespace. `fastobj track --settings` reads this file too.
/**:
  ros__parameters:
    # Metres need camera_info. With one of these two they come at once, and without, after a few throws.
    ball: ""            # such as tennis or table_tennis
    object_radius: 0.0  # m

    world_frame: ""     # such as odom: a still tf frame with z up, in which all metres then are
    plane: ""           # such as [0.0, 0.0, 1.0, 0.5]: intercepts are crossings of z = 0.5 m
    target_frame: ""    # such as base_link, for the intercepts and the path alone
    horizon: 0.5        # s
    venue: ""           # a file written by the save_venue service

    rectified: false    # true for an image_rect topic
    stamp_offset: 0.0   # s from an image's stamp to its mid-exposure
