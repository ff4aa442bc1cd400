include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# SOVERSION is the last release that broke the interface.
set_target_properties(qboost PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0.1)
install(TARGETS qboost EXPORT qboost INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/qboost.h TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/qboost)
install(EXPORT qboost NAMESPACE qboost:: FILE qboostConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(qboostConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/qboostConfigVersion.cmake DESTINATION ${package_folder})

# Relative paths keep the file right under `cmake --install --prefix`.
file(RELATIVE_PATH headers_from_here
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/qboost.pc.in qboost.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/qboost.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
