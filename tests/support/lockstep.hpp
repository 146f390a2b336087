#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gnomon::test {

/// Stands in for a GPU's block: calls work(turn, barrier) on `count` threads, which run one at a time, in order, each
/// up to its next barrier. So a race has the same outcome in every run.
template <class Work>
void run_in_lockstep(unsigned count, const Work& work) {
  std::mutex mutex;
  std::vector<std::condition_variable> turns(count);
  unsigned running = 0;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (unsigned turn = 0; turn < count; ++turn) {
    threads.emplace_back([&, turn] {
      std::unique_lock lock(mutex);
      const auto wait = [&] { turns[turn].wait(lock, [&] { return running == turn; }); };
      const auto hand_over = [&] { turns[running = (turn + 1) % count].notify_one(); };
      wait();
      work(turn, std::function<void()>([&] {
             hand_over();
             wait();
           }));
      hand_over();
    });
  }
}

}  // namespace gnomon::test
