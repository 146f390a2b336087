if(NOT MPI_CXX_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gnomon_distributed_tests ${sources} ../support/devices.cpp ../support/kernel_cache.cpp)
target_include_directories(gnomon_distributed_tests PRIVATE ..)
target_compile_options(gnomon_distributed_tests PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(gnomon_distributed_tests PRIVATE
  gnomon_distributed_objects gnomon_objects MPI::MPI_CXX GTest::gtest GTest::gmock)
foreach(ranks 1 2 3 4 6)
  gnomon_add_test_on_ranks(Distributed.On${ranks}Ranks ${ranks} gnomon_distributed_tests)
endforeach()
