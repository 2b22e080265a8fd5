add_custom_target(precompiled_headers)

# fuselens_precompile(NAME HEADERS <header>... [LINK <target>...] [OPTIONS <flag>...])
# Precompiled headers for other targets to share. Those must be compiled with the same OPTIONS and definitions.
function(fuselens_precompile name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LINK;OPTIONS")
    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp CONTENT "")
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_link_libraries(${name} PRIVATE ${arg_LINK})
    target_compile_options(${name} PRIVATE ${arg_OPTIONS})
    target_precompile_headers(${name} PRIVATE ${arg_HEADERS})
    add_dependencies(precompiled_headers ${name})
endfunction()

set(FUSELENS_STANDARD_HEADERS
    <algorithm> <array> <atomic> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <set>
    <span> <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/core.h>)

# fuselens_check_layers(TARGET PART BELOW FOLDER...)
# Each folder of PART may include only itself, those listed before it, and the folders that match BELOW.
function(fuselens_check_layers target part below)
    list(JOIN ARGN "|" folders)
    add_custom_command(TARGET ${target} PRE_LINK VERBATIM
        COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DPART=${part} "-DBELOW=${below}" "-DFOLDERS=${folders}"
                -P ${PROJECT_SOURCE_DIR}/scripts/cmake/check_layer.cmake)
endfunction()

# fuselens_layer(FOLDER [PUBLIC <target>...] [PRIVATE <target>...])
# The library fuselens_FOLDER, from all the sources under core/FOLDER. It may use the layers declared before it, and
# the build fails if it includes a header of any other.
function(fuselens_layer folder)
    set(target fuselens_${folder})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    get_property(below GLOBAL PROPERTY FUSELENS_LAYERS)
    set_property(GLOBAL APPEND PROPERTY FUSELENS_LAYERS ${folder})

    add_library(${target} STATIC ${sources})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
    target_link_libraries(${target} PRIVATE fmt::fmt ${ARGN})
    target_precompile_headers(${target} REUSE_FROM fuselens_core_headers)
    foreach(layer IN LISTS below)
        target_link_libraries(${target} PUBLIC fuselens_${layer})
    endforeach()
    target_link_libraries(fuselens_core INTERFACE ${target})

    list(JOIN below "|" allowed)
    fuselens_check_layers(${target} core "core/(${folder}|${allowed})" ${folder})
endfunction()
