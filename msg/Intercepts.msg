# What a catcher needs from one image. An object has at most one entry in each list; the soonest comes first.

std_msgs/Header header  # the image's, with `target_frame`, or else `world_frame`, as its frame if one is set
bool metric             # every object has metres; with no object, the node is able to give them
Event[] intercepts      # each object's next crossing of the plane given by the `plane` parameter
Event[] bounces         # each object's next bounce
