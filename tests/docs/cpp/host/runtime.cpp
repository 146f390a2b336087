#include <gnomon/fft.hpp>
#include <new>

GPU_EXAMPLE(contexts) {
  const gn::Stream stream = nullptr;
  // block: with_memory_limit
  EXPECT(cpu.device().is_cpu() && small.device().is_cuda() && small.allocator() != gpu.allocator());
}

// block: struct MyPool
int live_blocks = 0;

void* MyPool::allocate(std::size_t bytes, gn::Stream /*stream*/) {
  ++live_blocks;
  return operator new(bytes, std::align_val_t{256});
}

void MyPool::deallocate(void* memory, std::size_t /*bytes*/, gn::Stream /*stream*/) noexcept {
  --live_blocks;
  operator delete(memory, std::align_val_t{256});
}

EXAMPLE(own_allocator) {
  gn::Array array = gn::zeros(gn::Context::cpu().with_allocator(std::make_shared<MyPool>()), gn::Dtype::int32, {100});
  EXPECT(live_blocks == 1);
  array = {};
  EXPECT(live_blocks == 0);
}

EXAMPLE(plans) {
  const gn::Context& gpu = context;
  const gn::Array x = filled(gpu, {3, 4}, {1}, gn::Dtype::complex64);
  const gn::Array memory = gn::empty(gpu, gn::Dtype::uint8, {1 << 20});
  void* scratch = memory.data();
  // block: plan.workspace_bytes()
  EXPECT(holds(y, {4, 0, 0, 0}));
}

int logged = 0;
void my_log(std::string_view /*line*/) { ++logged; }
void my_warning(std::string_view line) { std::cerr << line << '\n'; }

EXAMPLE(logging) {
  // block: set_log_handler
  const gn::fft::Plan plan(context, gn::Spec::contiguous(gn::Dtype::complex64, {77}, context.device()));
  EXPECT(logged > 0);
}
