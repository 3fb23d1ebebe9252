add_folder_library(cs_widgets . cs_core Qt6::Widgets Qt6::Svg)
set_target_properties(cs_widgets PROPERTIES AUTOMOC ON)
target_compile_definitions(cs_widgets PUBLIC QT_NO_KEYWORDS)
target_precompile_headers(cs_widgets PRIVATE ${standard_headers} ${qt_headers})
