# Run with -DCXX=compiler -DCMAKE_OBJDUMP=objdump -P. The library is named as OpenSSL 1.1's is.
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/soname.cmake)
execute_process(COMMAND ${CXX} -shared -x c++ /dev/null -Wl,-soname,libold.so.1.1 -o libold.so.1.1.1k
                COMMAND_ERROR_IS_FATAL ANY)
seamoon_soname(name libold.so.1.1.1k)
if(NOT name STREQUAL libold.so.1.1)
  message(FATAL_ERROR "it would be loaded as '${name}'")
endif()
