# The only program that links Graphviz: its licence and QCustomPlot's may not meet in one executable.
file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.cpp)
if(worker_sources)
add_executable(fuselens-layout-worker ${worker_sources})
target_link_libraries(fuselens-layout-worker PRIVATE fuselens_layout PkgConfig::Graphviz)
endif()
