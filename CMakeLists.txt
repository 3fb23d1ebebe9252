cmake_minimum_required(VERSION 3.25)
project(Circlescope VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(BUILD_TESTING "Build the tests and benchmarks" ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(core)

# Under pip, the Python module is all.
if(SKBUILD)
  install(TARGETS python_module DESTINATION .)
  install(FILES core/python/_circlescope.pyi DESTINATION .)
  return()
endif()

add_subdirectory(widgets)
add_subdirectory(app)

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
