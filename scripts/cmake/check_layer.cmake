# Fails if a file under FOLDER includes a project header outside the ALLOWED layers of core, or a header includes Qt.

file(GLOB_RECURSE files ${FOLDER}/*.cpp ${FOLDER}/*.h)
foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include (\"|<Q)")
    list(FILTER includes EXCLUDE REGEX "\"core/(${ALLOWED})/")
    if(file MATCHES "\\.cpp$")
        list(FILTER includes EXCLUDE REGEX "<Q")
    endif()
    if(includes)
        message(FATAL_ERROR "${file} reaches outside its layer: ${includes}")
    endif()
endforeach()
