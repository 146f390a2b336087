# What `cmake --install` lays down for find_package(gnomon). The installed tree may be moved.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gnomon)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME gnomon)

install(TARGETS gnomon gnomon_distributed EXPORT gnomon_targets)
install(DIRECTORY include/gnomon TYPE INCLUDE FILES_MATCHING PATTERN *.hpp PATTERN *.cuh)
install(FILES LICENSE TYPE DOC)

if(GNOMON_PROGRAM)
  file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET gnomon_program APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries_from_programs} $ORIGIN/../lib)
  # Otherwise CMake pads the build tree's path with an empty entry, which loads libraries from the working folder.
  set_property(TARGET gnomon_program PROPERTY BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS gnomon_program)
endif()

# Users need no other package, so the exported target is the whole of the config file.
install(EXPORT gnomon_targets NAMESPACE gnomon:: FILE gnomonConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(gnomonConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gnomonConfigVersion.cmake DESTINATION ${package_folder})
