find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT nanobind_DIR)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
# The extension holds the library's objects, so that a wheel is one file with no path to set.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS FREE_THREADED ${sources})
target_link_libraries(_core PRIVATE gnomon_objects)
target_link_options(_core PRIVATE LINKER:-z,nodelete)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION gnomon COMPONENT python)
  # For users' own kernels: gnomon.device.include_path().
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gnomon/device DESTINATION gnomon/include/gnomon COMPONENT python)
else()
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/gnomon)
endif()
