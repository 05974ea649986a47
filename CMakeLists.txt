cmake_minimum_required(VERSION 3.20)
include(cmake/visual-studio-clang.cmake)
# Before project(), which would choose Debug on Windows.
if(NOT CMAKE_BUILD_TYPE AND NOT DEFINED ENV{CMAKE_BUILD_TYPE})
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
file(STRINGS python/lowdim/_runtime/build_info.py release REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" release "${release}")
project(lowdim VERSION ${release} LANGUAGES CXX)

if(SKBUILD)
  set(standalone OFF)
  set(LOWDIM_PYTHON ON)
else()
  set(standalone ON)
endif()
option(LOWDIM_PYTHON "Build the Python extension" OFF)
option(LOWDIM_TESTS "Build the C++ tests" ${standalone})
option(LOWDIM_BENCH "Build the C++ benchmark" ${standalone})
option(LOWDIM_WIDE_AVX2 "Give the avx2 level the 64-byte vectors of avx512, to test them" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# With CMAKE_UNITY_BUILD, as under pip, Eigen and pybind11 are parsed once a folder.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_CXX_COMPILER_ID STREQUAL MSVC)
  message(FATAL_ERROR "${how_to_get_clang}")
elseif(MSVC)  # clang-cl, which reads -Wall as every warning there is.
  set(gcc_flag /clang:)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS _USE_MATH_DEFINES)
  if(SKBUILD)  # Python does not bring msvcp140.dll, and another package may have loaded an old one.
    set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
  endif()
endif()
add_compile_options(${gcc_flag}-Wall -Wextra ${gcc_flag}-fno-math-errno)

# Asked for a version, Eigen would accept no later major one.
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "lowdim needs Eigen 3.4 or later, and found ${Eigen3_VERSION}.")
endif()
find_package(Threads REQUIRED)

file(GLOB core_sources CONFIGURE_DEPENDS cpp/src/*/*.cpp)
add_library(lowdim_core STATIC ${core_sources})
add_library(lowdim::core ALIAS lowdim_core)
target_include_directories(lowdim_core
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>
  PRIVATE cpp/src)
target_compile_features(lowdim_core PUBLIC cxx_std_17)
target_link_libraries(lowdim_core PUBLIC Eigen3::Eigen Threads::Threads)
set_target_properties(lowdim_core PROPERTIES EXPORT_NAME core UNITY_BUILD_MODE GROUP)
foreach(source ${core_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
# The system's macros, such as Windows's `near`, must not reach the other files of a unity build.
set_source_files_properties(cpp/src/base/memory.cpp PROPERTIES UNITY_GROUP system)

# The hot kernels are compiled once for each level; see cpp/src/kernels/simd/vector.hpp.
file(GLOB kernel_sources CONFIGURE_DEPENDS cpp/src/kernels/simd/*.cpp)
function(add_simd_level level vector_bytes)
  add_library(lowdim_${level} OBJECT ${kernel_sources})
  target_include_directories(lowdim_${level} PRIVATE cpp/src cpp/include)
  target_compile_definitions(lowdim_${level} PRIVATE
    LOWDIM_LEVEL=${level} LOWDIM_VECTOR_BYTES=${vector_bytes})
  target_compile_options(lowdim_${level} PRIVATE ${gcc_flag}-ffp-contract=fast ${ARGN})
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # It cannot align the stack for AVX.
    target_compile_options(lowdim_${level} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  target_sources(lowdim_core PRIVATE $<TARGET_OBJECTS:lowdim_${level}>)
endfunction()
add_simd_level(baseline 16)  # SSE2 or NEON
# The compiler is asked, as it follows CMAKE_OSX_ARCHITECTURES and CMAKE_SYSTEM_PROCESSOR does not.
# A universal macOS build fails this test, and so has the baseline alone.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("int main() { return __x86_64__ - 1; }" LOWDIM_TARGETS_X86_64)
if(LOWDIM_TARGETS_X86_64)
  if(LOWDIM_WIDE_AVX2)
    add_simd_level(avx2 64 -mavx2 -mfma -Wno-psabi)
  else()
    add_simd_level(avx2 32 -mavx2 -mfma)
    # An assembler from before 2021 does not know this form.
    check_cxx_source_compiles(
      "int main() { __asm__(\"{vex} vpdpbusd %ymm0, %ymm1, %ymm2\"); }" LOWDIM_AVX_VNNI)
    target_compile_definitions(lowdim_avx2 PRIVATE $<$<BOOL:${LOWDIM_AVX_VNNI}>:LOWDIM_AVX_VNNI>)
  endif()
  add_simd_level(avx512 64 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  target_compile_definitions(lowdim_core PUBLIC $<BUILD_INTERFACE:LOWDIM_X86_LEVELS>)
endif()

if(LOWDIM_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE lowdim::core)
  target_compile_options(_core PRIVATE ${gcc_flag}-O1)  # Glue only, and slow to compile.
  install(TARGETS _core LIBRARY DESTINATION lowdim)
endif()

if(standalone)
  include(cmake/install.cmake)
endif()
if(LOWDIM_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(LOWDIM_BENCH)
  add_subdirectory(bench/cpp)
endif()
