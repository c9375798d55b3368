cmake_minimum_required(VERSION 3.16)
project(fastobj_predictor)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# CMake refuses to export an include folder inside the source tree, which is where NumPy's is in .venv.
get_target_property(includes ${PROJECT_NAME}__rosidl_generator_py INCLUDE_DIRECTORIES)
set_target_properties(${PROJECT_NAME}__rosidl_generator_py
  PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${includes}>")

# The generated messages already claim this Python package, so ament_python_install_package cannot be used.
# Its `models` and `definitions` are links, which would dangle in the install: the real folders take their places.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME} DESTINATION ${python_dir}
  PATTERN "__pycache__" EXCLUDE PATTERN "models" EXCLUDE PATTERN "definitions" EXCLUDE)
install(DIRECTORY msg/ DESTINATION ${python_dir}/${PROJECT_NAME}/definitions)
install(DIRECTORY models DESTINATION ${python_dir}/${PROJECT_NAME})

file(GLOB launchers CONFIGURE_DEPENDS scripts/nodes/*)
install(PROGRAMS ${launchers} DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Under the first python3 on the PATH, as the nodes are: the one that builds the package may lack pip's packages.
  ament_add_test(pytest
    COMMAND python3 -m pytest -p no:cacheprovider --junit-xml=${AMENT_TEST_RESULTS_DIR}/${PROJECT_NAME}/pytest.xunit.xml
    RESULT_FILE ${AMENT_TEST_RESULTS_DIR}/${PROJECT_NAME}/pytest.xunit.xml
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    TIMEOUT 3600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
