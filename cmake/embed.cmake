# Lets `source` take text files as string literals: `#include "{file}.inc"`. It happens
# while configuring, so that the linter finds them without a build.
function(seamoon_embed_text source)
  set(folder ${PROJECT_BINARY_DIR}/embedded)
  foreach(file IN LISTS ARGN)
    file(READ ${PROJECT_SOURCE_DIR}/${file} text)
    file(CONFIGURE OUTPUT ${folder}/${file}.inc CONTENT [[R"embedded(@text@)embedded"]] @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  set_property(SOURCE ${source} APPEND PROPERTY INCLUDE_DIRECTORIES ${folder})
endfunction()
