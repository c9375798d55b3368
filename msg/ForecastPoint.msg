# Where an object is expected at one moment.

float64 t       # s after the image's stamp
float64 x       # px
float64 y
float64[3] cov  # xx, xy, yy in px^2
float64 radius  # px

# In the enclosing message's frame. All zero unless `metric` is set, in its path or in that message.
geometry_msgs/Point position  # m
float64[9] position_cov       # m^2, row by row
