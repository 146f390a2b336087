file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(cli|distributed)/")
set(needs_cuda_headers
  cuda/allocator.cpp cuda/compiler.cpp cuda/device.cpp cuda/driver.cpp cuda/handle_pool.cpp cuda/host_flag.cpp cuda/kernel.cpp
  cuda/linker.cpp cuda/tensor_map.cpp cuda/toolkit.cpp cuda/transfers.cpp
  bindings/gpu_libraries.cpp blas/cublas_library.cpp blas/cublaslt_library.cpp
  fft/cufft.cpp fft/cufft_library.cpp fft/cufft_plan.cpp
  matmul/cublas.cpp matmul/cublaslt.cpp matmul/cublaslt_algorithm.cpp matmul/cublaslt_choice.cpp matmul/cublaslt_epilog.cpp
  matmul/cusparselt.cpp matmul/cusparselt_plan.cpp
  dense/cublas.cpp dense/cusolver.cpp dense/cusolver_library.cpp dense/cusolver_eigen.cpp dense/cusolver_svd.cpp
  sparse/cusparse.cpp sparse/cusparse_library.cpp sparse/cusparse_structures.cpp
  sparse_solver/cudss.cpp sparse_solver/cudss_library.cpp sparse_solver/cudss_session.cpp)
set(stands_in_for_cuda cuda/absent.cpp fft/cufft_absent.cpp matmul/gpu_absent.cpp dense/gpu_absent.cpp sparse/gpu_absent.cpp
  sparse_solver/gpu_absent.cpp bindings/gpu_absent.cpp)
if(GNOMON_HAS_CUDA)
  list(REMOVE_ITEM sources ${stands_in_for_cuda})
  include(${PROJECT_SOURCE_DIR}/cmake/CublasLtNames.cmake)
  gnomon_write_cublaslt_names(${GNOMON_CUDA_INCLUDE_DIR}/cublasLt.h ${CMAKE_CURRENT_BINARY_DIR}/generated/cublaslt_names.hpp)
  set_source_files_properties(matmul/cublaslt_algorithm.cpp PROPERTIES
    COMPILE_OPTIONS -isystem${CMAKE_CURRENT_BINARY_DIR}/generated)
  gnomon_give_cuda_headers(${needs_cuda_headers})
else()
  list(REMOVE_ITEM sources ${needs_cuda_headers})
endif()

find_path(GNOMON_MUMPS_INCLUDE_DIR dmumps_c.h HINTS ENV CONDA_PREFIX PATH_SUFFIXES include MUMPS)
if(GNOMON_MUMPS_INCLUDE_DIR)
  list(REMOVE_ITEM sources sparse_solver/mumps_absent.cpp)
else()
  message(NOTICE "Gnomon: building without MUMPS: dmumps_c.h was not found")
  list(REMOVE_ITEM sources sparse_solver/mumps.cpp sparse_solver/mumps_library.cpp)
endif()

file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include/*.cuh *.cuh)
list(TRANSFORM device_headers PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE device_header_paths)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DHEADERS=${device_headers}" -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake
  DEPENDS ${device_header_paths} ${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake
  VERBATIM)

# The objects are a target of their own so that tests can reach what the shared library hides.
add_library(gnomon_objects OBJECT ${sources} ${embedded})
target_include_directories(gnomon_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(gnomon_objects SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
if(GNOMON_MUMPS_INCLUDE_DIR)
  target_include_directories(gnomon_objects SYSTEM PRIVATE ${GNOMON_MUMPS_INCLUDE_DIR})
endif()
target_compile_options(gnomon_objects PRIVATE -ffp-contract=fast -fno-math-errno)
target_link_libraries(gnomon_objects PUBLIC gnomon_settings Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
# Their loops are short or over vectors, and -O3 only multiplies them. Inlined and instrumented, they take 10 minutes.
set_source_files_properties(dense/crew_step.cpp dense/small_cpu.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>;$<$<CONFIG:Sanitize>:-O0>")
# Otherwise a loop with a choice in it is not vectorised.
set_source_files_properties(random/cpu_fill.cpp tensor/cpu_unary.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
gnomon_precompile(gnomon_objects)
set_source_files_properties(dense/crew_step.cpp dense/small_cpu.cpp random/cpu_fill.cpp tensor/cpu_unary.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(runtime/runtime.cpp PROPERTIES COMPILE_DEFINITIONS GNOMON_VERSION="${PROJECT_VERSION}")
# The last two are long enough to be worth a core each.
gnomon_join_sources(gnomon_objects ${stands_in_for_cuda} sparse_solver/mumps_absent.cpp dense/small_cpu.cpp sparse/cpu_product.cpp)

add_library(gnomon SHARED $<TARGET_OBJECTS:gnomon_objects>)
add_library(gnomon::gnomon ALIAS gnomon)
target_include_directories(gnomon PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(gnomon PUBLIC cxx_std_20)
target_link_libraries(gnomon PRIVATE Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
# The pool's threads sleep in our code, so it must stay mapped after a dlclose.
target_link_options(gnomon PRIVATE LINKER:-z,nodelete)
configure_file(${PROJECT_SOURCE_DIR}/cmake/library.map.in ${PROJECT_BINARY_DIR}/library.map @ONLY)
gnomon_limit_exports(gnomon ${PROJECT_BINARY_DIR}/library.map)
set_target_properties(gnomon PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(distributed)
if(GNOMON_PROGRAM OR GNOMON_PYTHON)
  add_subdirectory(cli)
endif()
