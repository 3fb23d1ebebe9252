add_folder_library(cs_window window cs_widgets)
set_target_properties(cs_window PROPERTIES AUTOMOC ON)
target_precompile_headers(cs_window REUSE_FROM cs_widgets)
add_folder_library(cs_commands commands cs_window CLI11::CLI11 nlohmann_json::nlohmann_json)
add_executable(circlescope main.cpp)
target_link_libraries(circlescope cs_commands)
target_compile_definitions(cs_commands PRIVATE CIRCLESCOPE_VERSION="${PROJECT_VERSION}")

# The program finds its resources at ../share/circlescope, so the build folder is laid out as an
# installation is.
set_target_properties(circlescope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/doc)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${PROJECT_BINARY_DIR}/share/doc/circlescope SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/resources ${PROJECT_BINARY_DIR}/share/circlescope SYMBOLIC)
file(CREATE_LINK bin/circlescope ${PROJECT_BINARY_DIR}/circlescope SYMBOLIC)
