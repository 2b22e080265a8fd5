# Each NAME_test.cpp under core/, ui/ and app/ is one Qt Test program, and the target NAME_test.

add_subdirectory(bench)

# Tests spend their time in the product, so they are compiled for the speed of the build.
add_compile_options(-O0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_AUTOMOC_COMPILER_PREDEFINES OFF)
# Qt would add this checkout's path for QFINDTESTDATA, which no test uses, and so defeat the compiler cache.
set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)

# fuselens_suite(FOLDER HEADERS <suite whose precompiled headers to use> SUPPORT <glob> QT <target>... LINK <target>...)
function(fuselens_suite folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "SUPPORT;HEADERS" "QT;LINK")
    set(headers ${arg_HEADERS}_test_headers)
    if(NOT TARGET ${headers})
        fuselens_precompile(${headers} HEADERS ${FUSELENS_STANDARD_HEADERS} <QTest> LINK ${arg_QT} fmt::fmt)
    endif()

    file(GLOB support CONFIGURE_DEPENDS ${arg_SUPPORT})
    add_library(${folder}_test_support STATIC ${support})
    target_link_libraries(${folder}_test_support PUBLIC ${arg_QT} fmt::fmt ${arg_LINK})
    target_precompile_headers(${folder}_test_support REUSE_FROM ${headers})

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        set_target_properties(${name} PROPERTIES AUTOMOC ON)
        target_link_libraries(${name} PRIVATE ${folder}_test_support fuselens_resources)
        if(CMAKE_CXX_FLAGS_DEBUG MATCHES sanitize=thread)
            target_link_libraries(${name} PRIVATE separate_children)
        endif()
        target_precompile_headers(${name} REUSE_FROM ${headers})
        add_dependencies(${name} fuselens-layout-worker)
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES LABELS ${folder} TIMEOUT 600 ENVIRONMENT QT_QPA_PLATFORM=offscreen)
    endforeach()
endfunction()

add_library(separate_children OBJECT EXCLUDE_FROM_ALL tsan/separate_children.cpp)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/data ${PROJECT_BINARY_DIR}/test-data SYMBOLIC)

fuselens_suite(core HEADERS core SUPPORT support/*.cpp QT Qt6::Test LINK fuselens_core nlohmann_json::nlohmann_json)
fuselens_suite(ui HEADERS ui SUPPORT ui/support/*.cpp QT Qt6::Test Qt6::Widgets LINK fuselens_ui core_test_support)
fuselens_suite(app HEADERS core SUPPORT app/support/*.cpp QT Qt6::Test LINK core_test_support)
add_dependencies(app_test_support fuselens)

# Built elsewhere, by scripts/fuzz and scripts/test-package. This target is how clang-tidy finds them.
file(GLOB built_elsewhere CONFIGURE_DEPENDS fuzz/*.cpp ${PROJECT_SOURCE_DIR}/docs/own-pass/*.cpp)
add_library(built_elsewhere OBJECT EXCLUDE_FROM_ALL ${built_elsewhere})
target_link_libraries(built_elsewhere PRIVATE core_test_support)
target_precompile_headers(built_elsewhere REUSE_FROM core_test_headers)
