# `cmake --install`, the files for find_package and pkg-config, and CPack's packages. All of it can
# be moved after it has been installed.

set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go, below the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# For the libraries that come with ours: the CUDA runtime, and in the tarball a few shared ones.
set(private_dir ${CMAKE_INSTALL_LIBDIR}/seamoon)
file(RELATIVE_PATH from_bin /${CMAKE_INSTALL_BINDIR} /${private_dir})
set_target_properties(seamoon-cli PROPERTIES INSTALL_RPATH $ORIGIN/${from_bin})
set_target_properties(seamoon-c PROPERTIES INSTALL_RPATH $ORIGIN/seamoon)
set_target_properties(seamoon-cli seamoon-c PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS seamoon seamoon-c seamoon-cli)
install(DIRECTORY DESTINATION ${private_dir})

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/seamoon)
install(FILES seamoon/seamoon.h seamoon/seamoon_c.h seamoon/seamoon.f90 DESTINATION ${headers})
# The engine's headers, less those that only its back ends can compile.
install(DIRECTORY engine kernels DESTINATION ${headers} FILES_MATCHING PATTERN *.h
        REGEX "/kernels/(cuda|cpu/vector)$|/engine/mpi_library\\.h$" EXCLUDE)
install(FILES kernels/cuda/backend.h kernels/cuda/tiles.h DESTINATION ${headers}/kernels/cuda)
install(DIRECTORY configs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/seamoon)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(completions ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(CODE "execute_process(COMMAND [[$<TARGET_FILE:seamoon-cli>]] completion
              OUTPUT_FILE [[${PROJECT_BINARY_DIR}/completion]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/completion DESTINATION ${completions} RENAME seamoon)

# What a program links beside libseamoon.a. Shared libraries go by the names that they are loaded
# under, which pins their versions and needs no development package.
get_target_property(fmt_library fmt::fmt LOCATION)
set(libraries ${fmt_library} ${minizip_LINK_LIBRARIES} ${ZLIB_LIBRARIES} ${OpenMP_CXX_LIBRARIES})
if(GEMMI_LIBRARY)
  list(APPEND libraries ${GEMMI_LIBRARY})
endif()
list(FILTER libraries EXCLUDE REGEX "/libpthread\\.")
set(link_flags)
if(SEAMOON_HAS_CUDA)
  get_target_property(cuda_runtime CUDA::cudart_static IMPORTED_LOCATION)
  file(REAL_PATH ${cuda_runtime} cuda_runtime)
  install(FILES ${cuda_runtime} DESTINATION ${private_dir})
  list(APPEND link_flags -lcudart_static)
endif()
foreach(library IN LISTS libraries)
  file(REAL_PATH ${library} file)
  cmake_path(GET file PARENT_PATH folder)
  seamoon_soname(name ${file})
  if(NOT folder MATCHES "^(/usr)?/lib")
    list(APPEND link_flags -L${folder} -Wl,-rpath,${folder})
  endif()
  if(name)
    list(APPEND link_flags -l:${name})
  else()
    list(APPEND link_flags ${file})
  endif()
endforeach()
list(APPEND link_flags -lstdc++ -lm -ldl -lrt -pthread)
list(REMOVE_DUPLICATES link_flags)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/seamoon)
configure_package_config_file(cmake/seamoonConfig.cmake.in seamoonConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(seamoonConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/seamoonConfig.cmake
        ${PROJECT_BINARY_DIR}/seamoonConfigVersion.cmake DESTINATION ${package_dir})

list(JOIN link_flags " " link_line)
file(RELATIVE_PATH from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/seamoon.pc.in seamoon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/seamoon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The oldest drivers that run each major version of CUDA.
set(driver_for_12 525)
set(driver_for_13 580)
if(NOT SEAMOON_HAS_CUDA)
  set(flavour cpu)
  set(CPACK_SEAMOON_GPU "none: this build runs on the CPU, and needs no driver")
else()
  set(flavour cuda${CUDAToolkit_VERSION_MAJOR})
  set(CPACK_SEAMOON_GPU "optional: it needs NVIDIA's driver for CUDA ${CUDAToolkit_VERSION_MAJOR}")
  if(DEFINED driver_for_${CUDAToolkit_VERSION_MAJOR})
    string(APPEND CPACK_SEAMOON_GPU " (${driver_for_${CUDAToolkit_VERSION_MAJOR}} or newer)")
  endif()
  list(JOIN CMAKE_CUDA_ARCHITECTURES ", " architectures)
  string(APPEND CPACK_SEAMOON_GPU ". CUDA architectures: ${architectures}")
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME seamoon-${PROJECT_VERSION}-${flavour}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Predicts a protein's motions from its sequence")
set(CPACK_PACKAGE_DESCRIPTION "The seamoon program, and its library for C++, C and Fortran.
GPU: ${CPACK_SEAMOON_GPU}.")
set(CPACK_PACKAGE_CONTACT "The seamoon maintainers" CACHE STRING "Who made the packages")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)  # puts glibc's version among the dependencies
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, libcairo2, libcurl4, libpng16-16, libssl3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg, libfmt-dev, mafft, mmseqs2, openmpi-bin")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/complete_package.cmake)
set(CPACK_SEAMOON_PROGRAM ${CMAKE_INSTALL_BINDIR}/seamoon)
set(CPACK_SEAMOON_PRIVATE_DIR ${private_dir})
set(CPACK_SEAMOON_DOC_DIR ${CMAKE_INSTALL_DOCDIR})
set(CPACK_SEAMOON_OBJDUMP ${CMAKE_OBJDUMP})
include(CPack)
