# The libraries behind structure files, HDF5 files and downloads.

function(seamoon_add_gemmi target)
  find_path(GEMMI_INCLUDE_DIR gemmi/pdb.hpp REQUIRED)
  target_include_directories(${target} SYSTEM PRIVATE ${GEMMI_INCLUDE_DIR})
  find_library(GEMMI_LIBRARY gemmi_cpp)  # before version 0.6, gemmi is headers only
  if(GEMMI_LIBRARY)
    target_link_libraries(${target} PRIVATE ${GEMMI_LIBRARY})
  endif()
endfunction()
