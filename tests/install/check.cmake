# Run as a script: installs the tree BUILD under SCRATCH, moves it, then builds and runs a user's project against it.
function(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY ${SCRATCH} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(expect_output expected)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${SCRATCH} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output STREQUAL expected)
    message(FATAL_ERROR "${ARGN} printed '${output}'; expected '${expected}'")
  endif()
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --component gnomon --prefix ${SCRATCH}/installed)
file(RENAME ${SCRATCH}/installed ${SCRATCH}/moved)

file(GLOB libraries ${SCRATCH}/moved/*/libgnomon*.so ${SCRATCH}/moved/*/*/libgnomon*.so)
execute_process(COMMAND ${NM} --dynamic --defined-only --demangle ${libraries} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[0-9a-f]+ . ((typeinfo|typeinfo name|vtable) for )?gnomon::[^\n]*|[^\n]*\\.so:|\n" "" others "${symbols}")
if(NOT symbols MATCHES "gnomon::fft::" OR others)
  message(FATAL_ERROR "the libraries export more than namespace gnomon: ${others}")
endif()

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B consumer -G ${GENERATOR}
    -DCMAKE_PREFIX_PATH=${SCRATCH}/moved -DWANTED_VERSION=${VERSION}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS})
run(${CMAKE_COMMAND} --build consumer)
expect_output("sum 10\nshare 3\ncaught FileError\n" ${SCRATCH}/consumer/consumer)
if(PROGRAM)
  expect_output("gnomon ${VERSION}\n" ${SCRATCH}/moved/bin/gnomon --version)
endif()
