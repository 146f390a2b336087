# It calls the vendors' libraries through our loader, which the shared library hides.
add_executable(bench_fft_overhead fft/overhead.cpp)
target_link_libraries(bench_fft_overhead PRIVATE gnomon_objects)
target_compile_definitions(bench_fft_overhead PRIVATE GNOMON_HAS_CUDA=$<BOOL:${GNOMON_HAS_CUDA}>)
