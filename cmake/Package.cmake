# The Debian package that `cpack` makes.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Circlescope project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "inspector and debugger for Circle and TFLite neural networks")
set(CPACK_PACKAGE_DESCRIPTION
    "Circlescope draws a model's graph, steps through a run operator by operator,
attaches Python hooks, applies passes, and finds the first operator that
differs from a reference. It has a window, a command line and a Python module.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

# dpkg-shlibdeps finds the libraries, whose packages hold Qt's X11, offscreen, JPEG and SVG plugins
# in Debian 12. It cannot see what is loaded while the program runs.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
math(EXPR next_minor "${Python_VERSION_MINOR} + 1")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
       "python3 (>= 3.${Python_VERSION_MINOR}~)" "python3 (<< 3.${next_minor})" python3-numpy
       python3-pil qt6-qpa-plugins fonts-dejavu-core)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "hicolor-icon-theme, qt6-wayland, shared-mime-info")

# They compile the Python package, and remove the compiled files with it.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_LIST_DIR}/debian/postinst ${CMAKE_CURRENT_LIST_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
