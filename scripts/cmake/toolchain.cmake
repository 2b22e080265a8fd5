# Language, warnings, and the tools that make a build quick.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# -fPIC everywhere, executables included, lets them share the libraries' precompiled headers.
set(CMAKE_CXX_COMPILE_OPTIONS_PIE -fPIC)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # g++ 12 reports impossible overlaps and overflows in `"text" + std::string` (GCC bug 105329).
    add_compile_options(-Wno-restrict -Wno-stringop-overflow)
endif()
add_link_options(LINKER:--as-needed)

option(FUSELENS_CCACHE "Compile through ccache, if it is installed" ON)
find_program(CCACHE ccache)
if(CCACHE AND FUSELENS_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 CCACHE_INODECACHE=1
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
    add_link_options(-fuse-ld=mold)
endif()
