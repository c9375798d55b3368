# The forecasts made from one image, in the order of `objects`. Empty when nothing flies.

std_msgs/Header header  # the image's, unchanged
bool metric             # the camera and the object's size are known, so the fields in metres are filled
string status           # processed, repeated (the same image again), reset, or overloaded (objects may be missing)
float64 exposure        # s, as read from the streaks; 0 until one has been followed
float64 latency_ms      # from the decoded image to these forecasts
PredictedPath[] paths
