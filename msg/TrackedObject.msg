# One object at mid-exposure. Pixels are those of the image, with pixel centres at integers.

uint32 id           # stays the same through crossings and short occlusions
float64 x           # px
float64 y
float64 vx          # px/s
float64 vy
float64 radius      # px
float64 confidence  # 0 to 1
bool seen           # false while it is hidden or outside the image
bool free           # in free flight, and not held, rolling or on a string
bool metric         # this object has metres, also if others in the message lack them

# In the enclosing message's frame. All zero unless `metric` is set, here or in that message.
geometry_msgs/Point position    # m
geometry_msgs/Vector3 velocity  # m/s
float64[36] covariance          # of position and velocity, row by row
