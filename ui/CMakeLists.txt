file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)

set(qt Qt6::Widgets Qt6::Svg Qt6::PrintSupport fmt::fmt)
# -O1 compiles Qt code in half the time of -O2, and the work is done in Qt and in core.
set(optimisation $<$<CONFIG:Release>:-O1>)
fuselens_precompile(fuselens_ui_headers LINK ${qt} OPTIONS ${optimisation}
    HEADERS ${FUSELENS_STANDARD_HEADERS} <QAbstractItemView> <QApplication> <QBoxLayout> <QLabel> <QMenu> <QMouseEvent>
            <QPainter> <QPainterPath> <QPushButton> <QTimer>)

add_library(fuselens_ui STATIC ${sources})
# Given the compiler's macros, moc 6.4 reads <concepts> and fails on it.
set_target_properties(fuselens_ui PROPERTIES AUTOMOC ON AUTOMOC_COMPILER_PREDEFINES OFF)
target_compile_options(fuselens_ui PRIVATE ${optimisation})
target_compile_definitions(fuselens_ui PRIVATE QCUSTOMPLOT_USE_LIBRARY)
target_link_libraries(fuselens_ui PUBLIC fuselens_core ${qt}
    PRIVATE QCustomPlotQt6::QCustomPlotQt6 nlohmann_json::nlohmann_json)
target_precompile_headers(fuselens_ui REUSE_FROM fuselens_ui_headers)

set(layers theme widgets document scene report canvas window
    pipeline summary text inspector plots problems editing workspace values fusion kernels explore debugging accuracy
    export lessons)
fuselens_check_layers(fuselens_ui ui "core/[a-z/]+" ${layers})
file(GLOB unlisted RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.h)
list(JOIN layers "|" listed)
list(FILTER unlisted EXCLUDE REGEX "^(${listed})/")
if(unlisted)
    message(FATAL_ERROR "Give these a place among the layers of ui: ${unlisted}")
endif()
