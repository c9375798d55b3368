# A moment on an object's forecast path: the crossing of the plane, or a bounce.

uint32 id                      # the object's
bool seen                      # false if the object is hidden or outside the image at present
bool free                      # the object is in free flight, and not held, rolling or on a string
bool metric                    # this event has metres, also if other objects lack them
float64 confidence             # that it is an object, 0 to 1
builtin_interfaces/Time stamp  # when it happens, on the camera's clock
float64 t                      # the same, in s after the image's stamp
float64 t_std                  # s
float64 x                      # px
float64 y

# In the enclosing message's frame. All zero unless `metric` is set, here or in that message.
geometry_msgs/Point position    # m
geometry_msgs/Vector3 velocity  # m/s, on arrival
float64[9] position_cov         # m^2, row by row
