# Every object in one image. Empty when nothing flies.

std_msgs/Header header  # the image's, unchanged
bool metric             # the camera and the object's size are known, so the fields in metres are filled
TrackedObject[] objects
