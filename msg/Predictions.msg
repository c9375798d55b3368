# The forecasts made from one image, in the order of `objects`. Empty when nothing flies.

std_msgs/Header header  # the image's, with `world_frame` as its frame if that parameter is set
bool metric             # every object has metres; with no object, the node is able to give them
string status           # processed, repeated (the same image again), reset, or overloaded (objects may be missing)
float64 exposure        # s, as read from the streaks; 0 until one has been followed
float64 latency_ms      # from the decoded image to these forecasts
PredictedPath[] paths
