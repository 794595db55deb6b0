find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

seamoon_sources(test_sources support reference kernels engine seamoon tools)
add_executable(seamoon-tests ${test_sources})
target_link_libraries(seamoon-tests PRIVATE seamoon GTest::gmock_main rapidcheck Eigen3::Eigen)
target_compile_definitions(seamoon-tests PRIVATE SEAMOON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The time goes into the library, and the tests build twice as fast.
target_compile_options(seamoon-tests PRIVATE -O1)
target_precompile_headers(seamoon-tests PRIVATE <gmock/gmock.h> <fmt/format.h> <filesystem> <random>)
add_dependencies(seamoon-tests seamoon-cli)
add_subdirectory(emulator)
gtest_discover_tests(seamoon-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
