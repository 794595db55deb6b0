# Compiles kernels/cpu/vector once per instruction set. No -m flag is given: Highway's pragmas
# enable the instructions for that folder's own functions alone.
function(seamoon_add_vector_kernels target)
  seamoon_sources(sources kernels/cpu/vector)
  set(sets baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND sets avx2 avx512)
  endif()
  set(avx2_target HWY_BASELINE_TARGETS=HWY_AVX2)
  set(avx512_target HWY_BASELINE_TARGETS=HWY_AVX3)
  foreach(set IN LISTS sets)
    add_library(seamoon-${set} OBJECT ${sources})
    target_include_directories(seamoon-${set} PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(seamoon-${set} SYSTEM PRIVATE ${highway_INCLUDE_DIRS})
    target_compile_definitions(seamoon-${set}
      PRIVATE SEAMOON_ISA=${set} HWY_COMPILE_ONLY_STATIC ${${set}_target})
    target_compile_options(seamoon-${set} PRIVATE -ffp-contract=fast
                           $<$<BOOL:${SEAMOON_SANITIZE}>:-O1>)
    target_link_libraries(seamoon-${set} PRIVATE fmt::fmt)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:seamoon-${set}>)
  endforeach()
endfunction()
