# Every object in one image. Empty when nothing flies.

std_msgs/Header header  # the image's, with `world_frame` as its frame if that parameter is set
bool metric             # every object has metres; with no object, the node is able to give them
TrackedObject[] objects
