# The sources of kernels/cuda, compiled by the host's compiler against the emulator.
if(NOT CUDAToolkit_FOUND)
  message(STATUS "CUDA emulator: none; it needs the toolkit's headers")
  return()
endif()
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

set_source_files_properties(${SEAMOON_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
set_source_files_properties(warp.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
add_library(seamoon-emulator STATIC ${SEAMOON_CUDA_SOURCES} cublas.cpp cusolver.cpp libraries.cpp
            memory.cpp runtime.cpp threads.cpp warp.cpp)
if(SEAMOON_CUDNN_INCLUDE_DIR)
  target_sources(seamoon-emulator PRIVATE cudnn.cpp)
endif()
seamoon_cuda_target(seamoon-emulator emulated ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(seamoon-emulator PRIVATE -O2)
target_compile_definitions(seamoon-emulator INTERFACE SEAMOON_HAS_EMULATOR)
target_link_libraries(seamoon-emulator PRIVATE seamoon Boost::context Eigen3::Eigen)
target_link_libraries(seamoon-tests PRIVATE seamoon-emulator)
