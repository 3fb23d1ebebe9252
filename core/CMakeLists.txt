# Each folder is a library that may use only those before it.

add_executable(generate_schema format/schema/generate.cpp)
target_link_libraries(generate_schema flatbuffers::flatbuffers fmt::fmt)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(schema_sources
    ${generated}/core/ir/codes.gen.h ${generated}/core/ir/options.gen.h
    ${generated}/core/ir/schema.gen.cpp ${generated}/core/format/fields.gen.h)
file(GLOB schemas format/schema/*.fbs)
add_custom_command(
  OUTPUT ${schema_sources}
  COMMAND generate_schema ${CMAKE_CURRENT_SOURCE_DIR}/format/schema/circle.fbs ${generated}
  DEPENDS generate_schema ${schemas})

add_folder_library(cs_base base fmt::fmt PkgConfig::zip Threads::Threads)
target_include_directories(cs_base PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(cs_base SYSTEM PUBLIC ${generated})

add_folder_library(cs_ir ir cs_base)
target_sources(cs_ir PRIVATE ${schema_sources})

add_folder_library(cs_compute compute cs_ir hwy::hwy)
# Tiles keep vectors in arrays, which takes a size known to the compiler, and so rules out SVE.
target_compile_definitions(
  cs_compute PRIVATE HWY_WANT_AVX3_DL
                    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
if(CIRCLESCOPE_SANITIZE)
  # Instrumented and unrolled for every instruction set, one file would take many minutes.
  target_compile_options(cs_compute PRIVATE -march=native -DHWY_COMPILE_ONLY_STATIC
                                            -fno-sanitize=fuzzer-no-link)
endif()

add_folder_library(cs_format format cs_ir flatbuffers::flatbuffers)
add_folder_library(cs_data data cs_compute cs_format PkgConfig::hdf5 PkgConfig::sound
                   PkgConfig::sentencepiece)
add_folder_library(cs_ops ops cs_compute cs_format ${FARMHASH})
add_folder_library(cs_targets targets cs_ops)
add_folder_library(cs_inputs inputs cs_data)
add_folder_library(cs_run run cs_inputs cs_ops)
add_folder_library(cs_analysis analysis cs_run cs_targets PkgConfig::re2)
add_folder_library(cs_passes passes cs_analysis)
add_folder_library(cs_diagram diagram cs_analysis)
add_folder_library(cs_diagnose diagnose cs_passes nlohmann_json::nlohmann_json)
add_folder_library(cs_firmware firmware cs_diagnose)
add_folder_library(cs_quantize quantize cs_diagnose)
target_link_libraries(cs_quantize PRIVATE Eigen3::Eigen)
add_folder_library(cs_workspace workspace cs_firmware cs_quantize)
add_subdirectory(python)

add_library(cs_core INTERFACE)
target_link_libraries(cs_core INTERFACE cs_diagram cs_workspace cs_python)

# At -O2, GCC vectorises only loops whose length it knows.
foreach(target cs_ir cs_compute cs_ops cs_quantize)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)
endforeach()
