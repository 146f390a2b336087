find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT nanobind_DIR)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.cpp)
# The extension holds the library's objects, so that a wheel is one file with no path to set.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS FREE_THREADED ${sources})
target_link_libraries(_core PRIVATE gnomon_objects gnomon_distributed_objects gnomon_commands)
target_include_directories(_core PRIVATE src)
gnomon_precompile(_core <nanobind/nanobind.h>)
gnomon_join_sources(_core)
target_link_options(_core PRIVATE LINKER:-z,nodelete)
gnomon_limit_exports(_core ${PROJECT_SOURCE_DIR}/cmake/extension.map)

# The tables and stubs of gnomon.bindings. The generator leaves out, and names, what it has no headers or libclang for.
set(GNOMON_BINDINGS_INCLUDE "" CACHE STRING "Folders to search first for the headers of gnomon.bindings")
set(bindings ${CMAKE_CURRENT_SOURCE_DIR}/gnomon/bindings)
set(generated_bindings ${bindings})
if(SKBUILD)
  set(generated_bindings ${CMAKE_CURRENT_BINARY_DIR}/bindings)
  install(DIRECTORY ${generated_bindings}/ DESTINATION gnomon/bindings COMPONENT python PATTERN stamp EXCLUDE)
endif()
file(GLOB_RECURSE bindings_sources CONFIGURE_DEPENDS ${bindings}/*.py ${bindings}/*.toml)
list(TRANSFORM GNOMON_BINDINGS_INCLUDE PREPEND -I OUTPUT_VARIABLE bindings_includes)
# A package that is installed later changes the time of site-packages, and may bring headers.
file(GLOB site_packages ${Python_SITELIB})
add_custom_command(
  OUTPUT ${generated_bindings}/_tables/stamp
  COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONSAFEPATH $<$<BOOL:${GNOMON_HAS_CUDA}>:CUDA_HOME=${GNOMON_CUDA_INCLUDE_DIR}/..>
          ${Python_EXECUTABLE} -m generate ${bindings_includes} --output ${generated_bindings}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated_bindings}/_tables
  COMMAND ${CMAKE_COMMAND} -E touch ${generated_bindings}/_tables/stamp
  DEPENDS ${bindings_sources} ${site_packages}
  WORKING_DIRECTORY ${bindings}
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(gnomon_bindings ALL DEPENDS ${generated_bindings}/_tables/stamp)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION gnomon COMPONENT python)
  # For users' own kernels: gnomon.device.include_path().
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gnomon/device DESTINATION gnomon/include/gnomon COMPONENT python)
else()
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/gnomon)
endif()
