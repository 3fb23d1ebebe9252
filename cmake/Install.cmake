# What `cmake --install` puts under the prefix. Nothing in it names the prefix, so it can be moved.

install(TARGETS circlescope DESTINATION bin)
install(DIRECTORY resources/examples resources/hooks
        DESTINATION share/circlescope PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/circlescope)

install(FILES resources/desktop/circlescope.desktop DESTINATION share/applications)
install(FILES resources/desktop/circlescope.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES resources/desktop/circlescope.xml DESTINATION share/mime/packages)

# The module's folder depends on the prefix, which `--prefix` can change until the last moment.
install(CODE "execute_process(
  COMMAND \"${Python_EXECUTABLE}\" \"${CMAKE_CURRENT_LIST_DIR}/site_folder.py\" \"\${CMAKE_INSTALL_PREFIX}\"
  OUTPUT_VARIABLE site OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)")
install(TARGETS python_module DESTINATION "\${site}")
install(DIRECTORY core/python/circlescope DESTINATION "\${site}" PATTERN __pycache__ EXCLUDE)
install(FILES core/python/_circlescope.pyi DESTINATION "\${site}")
