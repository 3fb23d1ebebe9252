# The program carries the Python package and the hook templates, so that it works from anywhere.
file(GLOB package CONFIGURE_DEPENDS circlescope/*.py)
file(GLOB templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/hooks/*.py)
add_custom_command(
  OUTPUT embedded_files.gen.cpp
  COMMAND ${CMAKE_COMMAND} "-DpackageFiles=${package}" "-DhookTemplates=${templates}" -P
          ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${package} ${templates}
  VERBATIM)

# Without libpython, which an ordinary Python process brings itself.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
list(FILTER sources EXCLUDE REGEX "/extension\\.cpp$")
add_library(cs_python_bindings STATIC ${sources} embedded_files.gen.cpp)
target_link_libraries(cs_python_bindings PUBLIC cs_workspace PRIVATE pybind11::module)
target_compile_definitions(cs_python_bindings PRIVATE CIRCLESCOPE_PYTHON="${Python_EXECUTABLE}"
                                                      CIRCLESCOPE_VERSION="${PROJECT_VERSION}")

add_library(cs_python INTERFACE)
target_link_libraries(cs_python INTERFACE cs_python_bindings $<LINK_ONLY:$<TARGET_NAME_IF_EXISTS:Python::Python>>)

# `import circlescope` works with build/python on PYTHONPATH.
set(site ${PROJECT_BINARY_DIR}/python)
Python_add_library(python_module MODULE WITH_SOABI extension.cpp)
# The static FlatBuffers library is not position-independent, so the shared one comes first.
target_link_libraries(python_module PRIVATE flatbuffers::flatbuffers_shared cs_python_bindings pybind11::module)
set_target_properties(python_module PROPERTIES OUTPUT_NAME _circlescope LIBRARY_OUTPUT_DIRECTORY ${site})
file(MAKE_DIRECTORY ${site})
foreach(name circlescope _circlescope.pyi)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${site}/${name} SYMBOLIC)
endforeach()
