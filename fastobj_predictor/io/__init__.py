"""Images in and results out: videos, folders, bags and ROS messages, all without ROS."""
