set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Contraction would make the last bit of a result depend on the instruction set.
add_compile_options(-Wall -Wextra -ffp-contract=off)

# docs/fuzzing.md describes these two.
set(CIRCLESCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
option(CIRCLESCOPE_FUZZ "Link the targets in tests/fuzz to libFuzzer, which needs Clang" OFF)

if(CIRCLESCOPE_SANITIZE)
  # Optimising instrumented code would take longer than running the tests does.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -gline-tables-only")
  add_compile_options(-fsanitize=${CIRCLESCOPE_SANITIZE} -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${CIRCLESCOPE_SANITIZE})
endif()
if(CIRCLESCOPE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Without these two, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Parsing these takes most of the time of a file that uses Qt or GoogleTest.
set(standard_headers <algorithm> <chrono> <cmath> <deque> <filesystem> <fmt/core.h> <functional>
    <map> <memory> <mutex> <optional> <set> <span> <stop_token> <string> <thread> <unordered_map>
    <variant> <vector>)
set(qt_headers <QAbstractItemView> <QAction> <QApplication> <QBoxLayout> <QComboBox> <QDialog>
    <QDockWidget> <QFileInfo> <QHeaderView> <QKeyEvent> <QLabel> <QLineEdit> <QMainWindow> <QMenu>
    <QPainter> <QPushButton> <QScrollBar> <QSettings> <QTimer> <QToolButton>)

# A static library of every .cpp file in `folder`, linked to the remaining arguments.
function(add_folder_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  list(FILTER sources EXCLUDE REGEX "/schema/generate\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  # In the usual build the core goes without, and so a missing include is found.
  if(CIRCLESCOPE_SANITIZE AND CMAKE_CURRENT_SOURCE_DIR STREQUAL ${PROJECT_SOURCE_DIR}/core)
    target_precompile_headers(${name} PRIVATE ${standard_headers})
  endif()
endfunction()
