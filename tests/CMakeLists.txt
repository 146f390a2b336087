find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(gnomon_tests ${sources})
target_include_directories(gnomon_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gnomon_tests PRIVATE gnomon_objects GTest::gtest_main GTest::gmock)
gtest_discover_tests(gnomon_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
# Optimising its many unrolled transforms would take minutes.
set_source_files_properties(support/fft_cases.cpp PROPERTIES COMPILE_OPTIONS -O0)
