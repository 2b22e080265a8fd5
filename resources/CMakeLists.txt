# Bundled files, compiled in: resources/examples/mlp.flg is ":/examples/mlp.flg".
file(GLOB_RECURSE bundled CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} examples/* icons/* lessons/* tables/*)
list(TRANSFORM bundled REPLACE "(.+)" "<file alias=\"\\1\">${CMAKE_CURRENT_SOURCE_DIR}/\\1</file>")
list(JOIN bundled "\n" entries)
file(CONFIGURE OUTPUT bundled.qrc CONTENT "<RCC><qresource>\n${entries}\n</qresource></RCC>\n")

# An object library, since a linker would drop the unreferenced registration from an archive.
add_library(fuselens_resources OBJECT ${CMAKE_CURRENT_BINARY_DIR}/bundled.qrc)
set_target_properties(fuselens_resources PROPERTIES AUTORCC ON)
target_link_libraries(fuselens_resources PRIVATE Qt6::Core)
