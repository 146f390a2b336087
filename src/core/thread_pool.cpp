#include "core/thread_pool.hpp"

#include <atomic>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <vector>

#include "core/geometry.hpp"
#include "core/log.hpp"
#include "core/os.hpp"

namespace gnomon {
namespace {

struct Job {
  const RangeBody* body;
  std::int64_t count;
  std::int64_t chunk;
  int seats;
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed{};
  std::exception_ptr error{};
  // Changed under the pool's mutex. The caller has seat 0.
  int seats_taken = 1;
  std::atomic<int> helpers_at_work = 0;

  void work(int seat) {
    try {
      for (std::int64_t begin = next.fetch_add(chunk); begin < count; begin = next.fetch_add(chunk)) {
        (*body)(begin, std::min(begin + chunk, count), seat);
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
};

/// Waking a thread takes tens of microseconds, so each looks for about as long before it sleeps.
template <class Ready>
void wait_for(std::unique_lock<std::mutex>& lock, std::condition_variable& signal, const Ready& is_ready) {
  lock.unlock();
  const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
  while (!is_ready() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
  lock.lock();
  signal.wait(lock, is_ready);
}

class ThreadPool {
 public:
  /// A forked child has none of the threads, so it leaves the parent's pool behind and starts its own.
  static ThreadPool& instance() {
    static ThreadPool* pool = [] {
      os::after_fork_in_child([] { pool = new ThreadPool; });
      return new ThreadPool;
    }();
    return *pool;
  }

  void run(Job& job) {
    std::unique_lock lock(mutex_);
    grow_to(job.seats - 1);
    open_jobs_.push_back(&job);
    has_work_ = true;
    lock.unlock();
    for (int seat = 1; seat < job.seats; ++seat) work_arrived_.notify_one();
    job.work(0);
    lock.lock();
    std::erase(open_jobs_, &job);
    has_work_ = !open_jobs_.empty();
    wait_for(lock, helper_left_, [&] { return job.helpers_at_work == 0; });
  }

 private:
  void grow_to(int helpers) {
    try {
      for (; helpers_ < helpers; ++helpers_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      return;  // The threads that there are share the work.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      wait_for(lock, work_arrived_, [&] { return has_work_.load(); });
      Job& job = *open_jobs_.back();
      const int seat = job.seats_taken++;
      if (job.seats_taken == job.seats) open_jobs_.pop_back();
      has_work_ = !open_jobs_.empty();
      ++job.helpers_at_work;
      lock.unlock();
      job.work(seat);
      lock.lock();
      if (--job.helpers_at_work == 0) helper_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable helper_left_;
  std::vector<Job*> open_jobs_;
  std::atomic<bool> has_work_ = false;
  int helpers_ = 0;
};

int read_thread_count() {
  if (const auto setting = os::environment("GNOMON_NUM_THREADS")) {
    int count = 0;
    const char* const last = setting->data() + setting->size();
    if (std::from_chars(setting->data(), last, count).ptr == last && count > 0) return count;
    warn(text("GNOMON_NUM_THREADS is '{}', which is not a positive number; using every core", *setting));
  }
  return os::usable_cores();
}

}  // namespace

int default_thread_count() {
  // Not a guarded static: the warning's handler may wait for a lock that another caller holds.
  static std::atomic<int> count = 0;
  if (count == 0) count = read_thread_count();
  return count;
}

void parallel_for(int threads, std::int64_t count, std::int64_t grain, const RangeBody& body) {
  if (count <= 0) return;
  // Several ranges for each thread even out the ones that start late or run slowly.
  const std::int64_t chunk = std::max({grain, count / (std::int64_t{8} * threads), std::int64_t{1}});
  const auto seats = static_cast<int>(std::min<std::int64_t>(threads, divide_up(count, chunk)));
  if (seats <= 1) {
    body(0, count, 0);
    return;
  }
  Job job{.body = &body, .count = count, .chunk = chunk, .seats = seats};
  ThreadPool::instance().run(job);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace gnomon
