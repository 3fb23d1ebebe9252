add_folder_library(cs_python . cs_workspace)
target_link_libraries(cs_python PRIVATE pybind11::embed)
target_compile_definitions(cs_python PRIVATE CIRCLESCOPE_PYTHON="${Python_EXECUTABLE}")
