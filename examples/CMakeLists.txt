# A project of its own: cmake -S examples -B DIR -DCMAKE_PREFIX_PATH=WHERE_SEAMOON_IS_INSTALLED
cmake_minimum_required(VERSION 3.25)
project(seamoon-examples LANGUAGES C CXX Fortran)

find_package(seamoon 0.1 REQUIRED COMPONENTS engine)

add_executable(predict-cpp predict.cpp)
target_link_libraries(predict-cpp PRIVATE seamoon::seamoon)

foreach(example predict sequence)
  add_executable(${example}-c ${example}.c)
  target_link_libraries(${example}-c PRIVATE seamoon::seamoon)
endforeach()

add_library(seamoon-fortran ${seamoon_FORTRAN_SOURCE})
target_link_libraries(seamoon-fortran PUBLIC seamoon::seamoon)
foreach(example predict train)
  add_executable(${example}-fortran ${example}.f90)
  target_link_libraries(${example}-fortran PRIVATE seamoon-fortran)
endforeach()

add_executable(engine engine.cpp)
target_link_libraries(engine PRIVATE seamoon::engine)
