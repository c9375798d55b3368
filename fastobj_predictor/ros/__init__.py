"""The ROS 2 nodes: thin callers of the pipeline."""
