find_package(Qt6 REQUIRED COMPONENTS Test)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(window_tests ${sources})
target_link_libraries(window_tests cs_test_support cs_test_options cs_window GTest::gmock Qt6::Test)
target_precompile_headers(window_tests PRIVATE ${standard_headers} ${qt_headers} <QTest> <gmock/gmock.h>)
add_test(NAME window COMMAND window_tests)
