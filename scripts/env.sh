# shellcheck shell=bash disable=SC1091
# Source this from the repository root, after scripts/setup: it puts the venv, ROS and the built package
# in the shell, and keeps DDS on this machine.

source .venv/bin/activate
if [ -d .venv/share/rclpy ]; then  # ROS comes from wheels, so the venv is its prefix
    export AMENT_PREFIX_PATH="$PWD/.venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
    export CMAKE_PREFIX_PATH="$PWD/.venv${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
fi
if [ -f install/local_setup.bash ]; then
    source install/local_setup.bash
fi
# The checkout comes before its installed copy, so that an edit needs no build.
export PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}"

export RMW_IMPLEMENTATION=rmw_fastrtps_cpp
export FASTRTPS_DEFAULT_PROFILES_FILE="$PWD/config/fastdds_local.xml"
export FASTDDS_DEFAULT_PROFILES_FILE="$FASTRTPS_DEFAULT_PROFILES_FILE"  # its name since Fast DDS 3
# Each of these would bring UDP back.
unset ROS_AUTOMATIC_DISCOVERY_RANGE ROS_DISCOVERY_SERVER ROS_LOCALHOST_ONLY ROS_STATIC_PEERS
