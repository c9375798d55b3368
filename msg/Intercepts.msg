# What a catcher needs from one image. An object has at most one entry in each list; the soonest comes first.

std_msgs/Header header  # the image's, with `target_frame` as its frame if that parameter is set
bool metric             # the camera and the object's size are known, so the fields in metres are filled
Event[] intercepts      # each object's next crossing of the plane given by the `plane` parameter
Event[] bounces         # each object's next bounce
