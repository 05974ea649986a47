# `cmake --install` gives other projects find_package(lowdim) and the target lowdim::core.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lowdim)
install(TARGETS lowdim_core EXPORT lowdim-targets)
install(DIRECTORY cpp/include/ DESTINATION include)
install(EXPORT lowdim-targets NAMESPACE lowdim:: DESTINATION ${package_folder})
write_basic_package_version_file(lowdim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/lowdim-config.cmake ${PROJECT_BINARY_DIR}/lowdim-config-version.cmake
  DESTINATION ${package_folder})
