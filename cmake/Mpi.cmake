# MPI, for the tests, examples and benchmarks of gnomon::distributed. The libraries need none.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(NOTICE "Gnomon: leaving out the tests and examples that run on several ranks: MPI was not found")
endif()

function(gnomon_add_test_on_ranks name ranks target)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tools/on_ranks.sh ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  # A rank that waits keeps its core busy.
  set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks} TIMEOUT 900)
  # MPI keeps no frame pointers, so only the slow unwinder can tell its leaks from ours.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::fast_unwind_on_malloc=0)
endfunction()
