# It links no MPI: include/gnomon/distributed/mpi.hpp is compiled with the program that uses one.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)

add_library(gnomon_distributed_objects OBJECT ${sources})
target_include_directories(gnomon_distributed_objects PUBLIC $<TARGET_PROPERTY:gnomon_objects,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(gnomon_distributed_objects SYSTEM PUBLIC
  $<TARGET_PROPERTY:gnomon_objects,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
target_link_libraries(gnomon_distributed_objects PUBLIC gnomon_settings)
# It arranges the work of other libraries, so little of its own time counts.
target_compile_options(gnomon_distributed_objects PRIVATE $<$<CONFIG:Release>:-O1>)
