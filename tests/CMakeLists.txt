find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp support/*.cpp stress/*.cpp)
list(FILTER sources EXCLUDE REGEX "^distributed/")

find_package(Eigen3 QUIET NO_MODULE)
if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
  message(NOTICE "Gnomon: leaving out the Eigen adapter's tests: Eigen 3.4 or later was not found")
  list(REMOVE_ITEM sources adapters/eigen_test.cpp)
endif()
find_path(GNOMON_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT GNOMON_DLPACK_INCLUDE_DIR)
  message(NOTICE "Gnomon: leaving out the DLPack adapter's tests: dlpack/dlpack.h was not found")
  list(REMOVE_ITEM sources adapters/dlpack_test.cpp)
endif()

if(Python_EXECUTABLE)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*sys.path, sep=';', end='')" OUTPUT_VARIABLE package_folders)
endif()
find_path(GNOMON_CUSPARSELT_INCLUDE_DIR cusparseLt.h HINTS ${package_folders} PATH_SUFFIXES nvidia/cusparselt/include nvidia/cu13/include)
if(GNOMON_CUSPARSELT_INCLUDE_DIR)
  set_source_files_properties(matmul/cusparselt_interface_test.cpp PROPERTIES COMPILE_OPTIONS -isystem${GNOMON_CUSPARSELT_INCLUDE_DIR})
endif()

find_path(GNOMON_CUDSS_INCLUDE_DIR cudss.h HINTS ${package_folders} PATH_SUFFIXES nvidia/cu13/include NO_DEFAULT_PATH)
if(GNOMON_CUDSS_INCLUDE_DIR AND GNOMON_HAS_CUDA)
  set_source_files_properties(sparse_solver/interfaces_test.cpp PROPERTIES COMPILE_OPTIONS -idirafter${GNOMON_CUDSS_INCLUDE_DIR})
endif()

# The compiler finds the system's own, and naming its folder would break the search for the standard headers.
find_path(GNOMON_LAPACK_INCLUDE_DIR lapack.h HINTS ${package_folders} PATH_SUFFIXES scipy_openblas32/include NO_DEFAULT_PATH)
if(GNOMON_LAPACK_INCLUDE_DIR)
  set_source_files_properties(dense/kernels_test.cpp PROPERTIES COMPILE_OPTIONS -isystem${GNOMON_LAPACK_INCLUDE_DIR})
endif()

set_source_files_properties(tensor/kernels_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "GNOMON_HOST_COMPILER=\"${CMAKE_CXX_COMPILER}\";GNOMON_SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\"")

add_executable(gnomon_tests ${sources})
target_include_directories(gnomon_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(gnomon_tests SYSTEM PRIVATE $<$<BOOL:${GNOMON_DLPACK_INCLUDE_DIR}>:${GNOMON_DLPACK_INCLUDE_DIR}>)
# Tests take longer to optimise than to run.
target_compile_options(gnomon_tests PRIVATE $<$<CONFIG:Release>:-O1>)
# Optimising its many unrolled transforms would take minutes.
set_source_files_properties(support/fft_cases.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
gnomon_precompile(gnomon_tests <gmock/gmock.h> <random>)
gnomon_give_cuda_headers(bindings/native_test.cpp jit/compile_test.cpp matmul/cusparselt_interface_test.cpp
  random/device_test.cpp sparse_solver/interfaces_test.cpp)
gnomon_join_sources(gnomon_tests dense/kernels_test.cpp)
target_link_libraries(gnomon_tests PRIVATE
  gnomon_objects GTest::gtest_main GTest::gmock $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
gtest_discover_tests(gnomon_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)

add_subdirectory(distributed)

add_test(NAME Install.ServesAUsersProject
  COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install
          -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS}
          -DNM=${CMAKE_NM} -DVERSION=${PROJECT_VERSION} -DPROGRAM=${GNOMON_PROGRAM} -P ${CMAKE_CURRENT_SOURCE_DIR}/install/check.cmake)
