# It links no MPI: include/gnomon/distributed/mpi.hpp is compiled with the program that uses one.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)

add_library(gnomon_distributed_objects OBJECT ${sources})
target_include_directories(gnomon_distributed_objects PUBLIC $<TARGET_PROPERTY:gnomon_objects,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(gnomon_distributed_objects SYSTEM PUBLIC
  $<TARGET_PROPERTY:gnomon_objects,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
target_link_libraries(gnomon_distributed_objects PUBLIC gnomon_settings)
# It arranges the work of other libraries, so little of its own time counts.
target_compile_options(gnomon_distributed_objects PRIVATE $<$<CONFIG:Release>:-O1>)
gnomon_precompile(gnomon_distributed_objects)
gnomon_join_sources(gnomon_distributed_objects)
if(GNOMON_MUMPS_INCLUDE_DIR)
  target_include_directories(gnomon_distributed_objects SYSTEM PRIVATE ${GNOMON_MUMPS_INCLUDE_DIR})
endif()

add_library(gnomon_distributed SHARED $<TARGET_OBJECTS:gnomon_distributed_objects>)
add_library(gnomon::distributed ALIAS gnomon_distributed)
target_link_libraries(gnomon_distributed PUBLIC gnomon)
target_link_options(gnomon_distributed PRIVATE LINKER:--no-undefined)
gnomon_limit_exports(gnomon_distributed ${PROJECT_BINARY_DIR}/library.map)
set_target_properties(gnomon_distributed PROPERTIES EXPORT_NAME distributed INSTALL_RPATH $ORIGIN
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
