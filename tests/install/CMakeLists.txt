# A project that takes seamoon from a git URL, as tools/check-install does. Any flags reach the
# library too.
cmake_minimum_required(VERSION 3.25)
project(from-git LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(seamoon GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(seamoon)

add_executable(predict-cpp ${seamoon_SOURCE_DIR}/examples/predict.cpp)
target_link_libraries(predict-cpp PRIVATE seamoon::seamoon)

add_executable(threads threads.cpp)
target_link_libraries(threads PRIVATE seamoon::seamoon)

add_executable(without-mpi without_mpi.cpp ${seamoon_SOURCE_DIR}/tools/launch.cpp)
target_link_libraries(without-mpi PRIVATE seamoon::engine)

# The rest only saves time: it leaves out what the programs do not link.
get_target_property(sources seamoon SOURCES)
list(FILTER sources EXCLUDE REGEX
     "/seamoon/(api/(c|fold|train)\\.cpp|(collect|ember3d|predict|report|train|view)/)")
set_target_properties(seamoon PROPERTIES SOURCES "${sources}")
# Not fmt: its pragmas outlast a precompiled header, and then Eigen does not compile.
target_precompile_headers(seamoon PRIVATE <algorithm> <filesystem> <functional> <map> <memory>
                          <optional> <span> <string> <vector>)
