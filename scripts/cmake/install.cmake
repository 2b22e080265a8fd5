# What `cmake --install` copies, and the two Debian packages that `cpack` makes of it.

include(CMakePackageConfigHelpers)

install(TARGETS fuselens)
install(FILES resources/desktop/fuselens.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES resources/desktop/fuselens.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
install(FILES resources/icons/fuselens.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
install(FILES resources/desktop/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
    RENAME fuselens)
install(DIRECTORY resources/python DESTINATION ${CMAKE_INSTALL_DATADIR}/fuselens PATTERN __pycache__ EXCLUDE)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/fuselens)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/fuselens)

# The program writes its own manual page, from the table that --help reads.
install(CODE "execute_process(COMMAND $<TARGET_FILE:fuselens> help --man COMMAND gzip -9n
    OUTPUT_FILE \"${PROJECT_BINARY_DIR}/fuselens.1.gz\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/fuselens.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

get_property(layers GLOBAL PROPERTY FUSELENS_LAYERS)
foreach(part IN LISTS layers ITEMS resources core)
    set_target_properties(fuselens_${part} PROPERTIES EXPORT_NAME ${part})
    install(TARGETS fuselens_${part} EXPORT FuselensTargets
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/fuselens COMPONENT development
        OBJECTS DESTINATION ${CMAKE_INSTALL_LIBDIR}/fuselens COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/fuselens)
endforeach()
target_compile_features(fuselens_core INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
target_sources(fuselens_core INTERFACE $<INSTALL_INTERFACE:$<TARGET_OBJECTS:Fuselens::resources>>)
install(CODE "set(SOURCE \"${PROJECT_SOURCE_DIR}\")
    set(SCRATCH \"${PROJECT_BINARY_DIR}/moved-headers\")
    set(DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_INCLUDEDIR}/fuselens\")
    include(\"${CMAKE_CURRENT_LIST_DIR}/install_headers.cmake\")" COMPONENT development)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Fuselens)
write_basic_package_version_file(FuselensConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT FuselensTargets NAMESPACE Fuselens:: DESTINATION ${package_folder} COMPONENT development)
install(FILES scripts/cmake/FuselensConfig.cmake ${PROJECT_BINARY_DIR}/FuselensConfigVersion.cmake
    DESTINATION ${package_folder} COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Fuselens developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME fuselens)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "Opens torch.fx, TorchScript, ONNX and Concrete graphs, and fuses them one rewrite at a time.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
# Loaded at run time, where dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "qt6-qpa-plugins, fonts-dejavu-core")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME fuselens-dev)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The core library of Fuselens, with its headers and CMake package.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libeigen3-dev, libfmt-dev, libonnx-dev, libprotobuf-dev, libyaml-cpp-dev, \
libzip-dev, nlohmann-json3-dev, pkg-config, qt6-base-dev, zlib1g-dev")
include(CPack)
