# Where an object is expected at one moment.

float64 t       # s after the image's stamp
float64 x       # px
float64 y
float64[3] cov  # xx, xy, yy in px^2
float64 radius  # px

# In the camera's optical frame. All zero unless the enclosing message has `metric` set.
geometry_msgs/Point position  # m
float64[9] position_cov       # m^2, row by row
