cmake_minimum_required(VERSION 3.25)
project(seamoon VERSION 0.1.0 LANGUAGES CXX)

option(SEAMOON_CUDA "Build the CUDA back end, if there is a toolkit" ON)
option(SEAMOON_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SEAMOON_BENCH "Build seamoon-bench" ${PROJECT_IS_TOP_LEVEL})
option(SEAMOON_WERROR "Treat warnings as errors" OFF)
option(SEAMOON_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/settings.cmake)
include(cmake/cuda.cmake)
include(cmake/input_libraries.cmake)
include(cmake/embed.cmake)
include(cmake/vector_kernels.cmake)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
find_package(Spectra 1 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(highway REQUIRED libhwy>=1.0.3)  # its headers only
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)

seamoon_sources(library_sources kernels/cpu engine seamoon)
list(FILTER library_sources EXCLUDE REGEX /kernels/cpu/vector/)
add_library(seamoon STATIC ${library_sources})
target_include_directories(seamoon PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(seamoon PUBLIC SEAMOON_VERSION="${PROJECT_VERSION}")
target_link_libraries(seamoon
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX PkgConfig::minizip)
target_link_libraries(seamoon PRIVATE Spectra::Spectra ZLIB::ZLIB ${CMAKE_DL_LIBS})
seamoon_add_gemmi(seamoon)
seamoon_embed_text(seamoon/view/results_page.cpp seamoon/view/chain.js seamoon/view/page.css
                   seamoon/view/page.html seamoon/view/page.js)
seamoon_embed_text(seamoon/view/viewer_files.cpp seamoon/view/pymol_script.py)
seamoon_add_vector_kernels(seamoon)
seamoon_add_cuda_backend(seamoon)

seamoon_sources(tool_sources tools)
add_executable(seamoon-cli ${tool_sources})
set_target_properties(seamoon-cli PROPERTIES OUTPUT_NAME seamoon)
find_package(CLI11 2 REQUIRED)
target_link_libraries(seamoon-cli PRIVATE seamoon CLI11::CLI11)

if(SEAMOON_TESTS OR SEAMOON_BENCH)
  # What both use to check results: the plain references, and running the program.
  seamoon_sources(check_sources tests/reference)
  add_library(seamoon-checks STATIC ${check_sources} tests/support/language.cpp
              tests/support/program.cpp tests/support/scratch.cpp)
  target_link_libraries(seamoon-checks PUBLIC seamoon Eigen3::Eigen)
  target_compile_options(seamoon-checks PRIVATE -O2)
  add_dependencies(seamoon-checks seamoon-cli)
endif()
if(SEAMOON_BENCH)
  add_subdirectory(bench)
endif()
if(SEAMOON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
