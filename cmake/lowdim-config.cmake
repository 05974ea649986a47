include(CMakeFindDependencyMacro)
find_dependency(Eigen3 CONFIG PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/lowdim-targets.cmake)
