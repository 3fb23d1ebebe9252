add_test(NAME cli COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES ENVIRONMENT "CIRCLESCOPE=$<TARGET_FILE:circlescope>")
