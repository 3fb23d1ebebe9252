# docs/fuzzing.md says how to use these. Without CIRCLESCOPE_FUZZ, the targets are there to be linted.

function(add_fuzz_target name)
  set(target fuzz_${name})
  if(CIRCLESCOPE_FUZZ)
    add_executable(${target} ${name}_fuzzer.cpp)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${name}_fuzzer.cpp)
  endif()
  target_link_libraries(${target} PRIVATE fuzz_harness ${ARGN})
endfunction()

add_library(fuzz_harness OBJECT EXCLUDE_FROM_ALL harness.cpp ../support/temp_folder.cpp)
target_link_libraries(fuzz_harness PUBLIC cs_ir)

add_fuzz_target(c_array cs_format)
add_fuzz_target(model cs_format)
add_fuzz_target(numpy cs_data)
add_fuzz_target(text cs_run)
add_fuzz_target(workspace cs_workspace cs_test_support)
add_fuzz_target(run cs_diagram cs_passes)
target_sources(fuzz_run PRIVATE model_mutator.cpp)

file(GLOB operator_cases ../core/ops/*_case*.cpp)
add_executable(fuzz_seeds EXCLUDE_FROM_ALL seeds.cpp ${operator_cases})
target_link_libraries(fuzz_seeds cs_test_support cs_test_options cs_workspace)
