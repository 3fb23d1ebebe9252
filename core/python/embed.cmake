# Writes embedded_files.gen.cpp, which defines the functions of embedded_files.h.

set(code "#include \"core/python/embedded_files.h\"\n")
foreach(function packageFiles hookTemplates)
  string(APPEND code "\nstd::vector<cs::EmbeddedFile> cs::${function}() {\n  return {\n")
  foreach(path IN LISTS ${function})
    cmake_path(GET path STEM stem)
    file(READ ${path} text)
    string(APPEND code "      {\"${stem}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  string(APPEND code "  };\n}\n")
endforeach()
file(WRITE embedded_files.gen.cpp "${code}")
