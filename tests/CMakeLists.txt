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
target_precompile_headers(core_tests PRIVATE ${standard_headers} <gmock/gmock.h>)
add_test(NAME core COMMAND core_tests)

add_subdirectory(window)
add_subdirectory(cli)
add_subdirectory(fuzz)

find_package(benchmark REQUIRED)
file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmarks/*.cpp)
add_executable(benchmarks EXCLUDE_FROM_ALL ${benchmark_sources})
target_link_libraries(benchmarks cs_test_support cs_window benchmark::benchmark_main)
add_dependencies(benchmarks circlescope)
