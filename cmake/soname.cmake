# The name under which the loader knows a library; empty for a static one. Its file's name does not
# tell: libcrypto.so.1.1.1k is libcrypto.so.1.1, and libcurl.so.4.8.0 is libcurl.so.4.
function(seamoon_soname result library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE header ERROR_QUIET)
  if(header MATCHES "SONAME +([^\n]+)")
    set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()
