add_subdirectory(allocator)
add_subdirectory(worker)

set(libraries Qt6::Core fmt::fmt nlohmann_json::nlohmann_json)
# The commands only parse words and print reports, so they are optimised for the speed of the build.
set(optimisation $<$<CONFIG:Release>:-O1>)
fuselens_precompile(fuselens_app_headers HEADERS ${FUSELENS_STANDARD_HEADERS} <nlohmann/json.hpp>
    LINK ${libraries} OPTIONS ${optimisation})

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h commands/*.cpp commands/*.h)
add_executable(fuselens ${sources})
target_compile_options(fuselens PRIVATE ${optimisation})
set_source_files_properties(main.cpp commands/help.cpp PROPERTIES COMPILE_DEFINITIONS FUSELENS_VERSION="${PROJECT_VERSION}")
target_link_libraries(fuselens PRIVATE fuselens_allocator fuselens_core fuselens_ui fuselens_resources ${libraries})
target_precompile_headers(fuselens REUSE_FROM fuselens_app_headers)
add_dependencies(fuselens fuselens-layout-worker)
