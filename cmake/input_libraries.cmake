# The libraries behind structure files, HDF5 files and downloads.

include(${CMAKE_CURRENT_LIST_DIR}/soname.cmake)

function(seamoon_add_gemmi target)
  find_path(GEMMI_INCLUDE_DIR gemmi/pdb.hpp REQUIRED)
  target_include_directories(${target} SYSTEM PRIVATE ${GEMMI_INCLUDE_DIR})
  # clang refuses gemmi 0.5 as C++20. gemmi shifts negative residue numbers to the left, and lets long
  # numbers overflow, which -fwrapv defines.
  set_source_files_properties(seamoon/proteins/alpha_carbons.cpp PROPERTIES
    COMPILE_OPTIONS "-std=c++17;-fwrapv")
  find_library(GEMMI_LIBRARY gemmi_cpp)  # before version 0.6, gemmi is headers only
  if(GEMMI_LIBRARY)
    target_link_libraries(${target} PRIVATE ${GEMMI_LIBRARY})
  endif()
endfunction()

# Gives `source` a library's headers, and as `macro` the name under which to load it when first used.
# Nothing is linked, so the program starts as fast without it, and starts where it is missing.
function(seamoon_load_on_demand source macro include_dirs library)
  seamoon_soname(name ${library})
  if(NOT name)
    message(FATAL_ERROR "${library} is not a shared library")
  endif()
  list(REMOVE_ITEM include_dirs ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM include_dirs PREPEND -isystem)
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS ${macro}="${name}" COMPILE_OPTIONS "${include_dirs}")
  set_property(SOURCE tools/optional_parts.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${name}")
endfunction()

find_package(OpenSSL REQUIRED COMPONENTS Crypto)
seamoon_load_on_demand(seamoon/hub/checksum.cpp SEAMOON_CRYPTO_LIBRARY
  "${OPENSSL_INCLUDE_DIR}" ${OPENSSL_CRYPTO_LIBRARY})

option(SEAMOON_CURL "Download models, if there is libcurl" ON)
option(SEAMOON_HDF5 "Read embeddings from HDF5 files, if there is the library" ON)
find_package(PkgConfig REQUIRED)
pkg_check_modules(curl libcurl>=7.85)
pkg_check_modules(hdf5 hdf5>=1.10.7)
if(SEAMOON_CURL AND curl_FOUND)
  set(seamoon_has_curl ON)
  list(GET curl_LINK_LIBRARIES 0 curl_library)
  seamoon_load_on_demand(seamoon/hub/http.cpp SEAMOON_CURL_LIBRARY
    "${curl_INCLUDE_DIRS}" ${curl_library})
endif()
if(SEAMOON_HDF5 AND hdf5_FOUND)
  set(seamoon_has_hdf5 ON)
  list(GET hdf5_LINK_LIBRARIES 0 hdf5_library)
  seamoon_load_on_demand(engine/io/hdf5.cpp SEAMOON_HDF5_LIBRARY
    "${hdf5_INCLUDE_DIRS}" ${hdf5_library})
endif()
