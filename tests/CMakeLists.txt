find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time in the libraries, so optimising them would only slow the build.
add_library(cs_test_options INTERFACE)
target_compile_options(cs_test_options INTERFACE -O0)
target_compile_definitions(cs_test_options INTERFACE CIRCLESCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_folder_library(cs_test_support support cs_run)
target_link_libraries(cs_test_support PRIVATE cs_test_options)

file(GLOB_RECURSE core_test_sources CONFIGURE_DEPENDS core/*.cpp)
add_executable(core_tests ${core_test_sources})
target_link_libraries(core_tests cs_test_support cs_test_options cs_core GTest::gmock_main
                      rapidcheck)
add_test(NAME core COMMAND core_tests)

add_subdirectory(window)
add_subdirectory(cli)

file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmarks/*.cpp)
if(benchmark_sources)
  find_package(benchmark REQUIRED)
  add_executable(benchmarks ${benchmark_sources})
  target_link_libraries(benchmarks cs_test_support cs_core benchmark::benchmark_main)
endif()
