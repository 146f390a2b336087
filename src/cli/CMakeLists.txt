find_package(CLI11 2.1 REQUIRED)

# The Python extension holds these too, which gives a wheel its command.
add_library(gnomon_commands OBJECT command_line.cpp fft_command.cpp solve_command.cpp)
target_include_directories(gnomon_commands PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gnomon_commands PRIVATE gnomon_settings CLI11::CLI11 Threads::Threads)
# Parsing a command line is not worth the time that optimising it takes.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

if(GNOMON_PROGRAM)
  add_executable(gnomon_program main.cpp)
  target_link_libraries(gnomon_program PRIVATE gnomon_commands gnomon::gnomon gnomon_settings)
  set_target_properties(gnomon_program PROPERTIES OUTPUT_NAME gnomon)
endif()
