cmake_minimum_required(VERSION 3.21)
project(ballbot_learning C CXX)
option(BALLBOT_WHEEL "Set by setup.py: setuptools installs the hand-written Python" OFF)

include(cmake/distribution.cmake)
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
  action/*.action msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# The PyPI message wheels export include paths of the machine that built them.
# Dropping paths that do not exist changes nothing on a normal ROS install.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
foreach(target ${imported})
  get_target_property(dirs ${target} INTERFACE_INCLUDE_DIRECTORIES)
  set(kept "")
  foreach(dir ${dirs})
    if(EXISTS "${dir}")
      list(APPEND kept "${dir}")
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${kept}")
endforeach()

# CasADi writes the model and iLQG's passes as C. Unoptimised, that would gain little.
file(GLOB definitions CONFIGURE_DEPENDS
  ${PROJECT_NAME}/robot/*.py ${PROJECT_NAME}/control/ilqg_steps.py)
add_custom_command(OUTPUT kernels.c DEPENDS cmake/kernels.py ${definitions}
  COMMAND ${Python3_EXECUTABLE} -B cmake/kernels.py ${CMAKE_CURRENT_BINARY_DIR}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_library(kernels MODULE kernels.c)
target_compile_options(kernels PRIVATE -O2 -fno-math-errno -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # Fused multiply-adds save a quarter. The loader takes that version where the processor has them.
  target_compile_options(kernels PRIVATE
    "-DCASADI_SYMBOL_EXPORT=__attribute__((flatten,target_clones(\"fma\",\"default\")))")
endif()
target_link_libraries(kernels m)
install(TARGETS kernels DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")

function(install_executable NAME MODULE DESTINATION)
  configure_file(cmake/node.in scripts/${NAME} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/scripts/${NAME} DESTINATION ${DESTINATION})
endfunction()

if(BALLBOT_WHEEL)
  set(SHEBANG "#!/bin/sh\n'''exec' \"$(dirname \"$0\")/../../bin/python\" \"$0\" \"$@\"\n' '''")
else()
  set(SHEBANG "#!${Python3_EXECUTABLE}")
  install_executable(ballbot cli.main bin)
  # rosidl has already called ament_python_install_package(${PROJECT_NAME}); a second
  # call is an error, so the hand-written modules are laid over the generated ones.
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
    PATTERN "__pycache__" EXCLUDE PATTERN "*.so" EXCLUDE
    PATTERN "action" EXCLUDE PATTERN "msg" EXCLUDE PATTERN "srv" EXCLUDE)
endif()

# ros2 run and launch_ros look for executables in lib/<package>/.
foreach(node estimator controller supervisor navigator learner recorder flight_recorder simulator
    player container)
  install_executable(${node} bringup.start lib/${PROJECT_NAME})
endforeach()
install(DIRECTORY launch config resource DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Run from the build folder, and import the installed package with its generated messages.
  ament_add_pytest_test(tests test TIMEOUT 3600 WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
