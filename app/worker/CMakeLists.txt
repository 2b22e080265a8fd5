# The only program that links Graphviz: its licence and QCustomPlot's may not meet in one executable.
# Linking dot's plugin spares it the search for plugins and the loading of Pango, which are most of a start.
find_library(Graphviz_DOT_PLUGIN gvplugin_dot_layout HINTS ${Graphviz_libgvc_LIBDIR} PATH_SUFFIXES graphviz REQUIRED)

add_executable(fuselens-layout-worker main.cpp)
target_link_libraries(fuselens-layout-worker PRIVATE fuselens_layout PkgConfig::Graphviz ${Graphviz_DOT_PLUGIN})
set_target_properties(fuselens-layout-worker PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fuselens-layout-worker DESTINATION libexec/fuselens)
