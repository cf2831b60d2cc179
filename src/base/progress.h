#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace npuscope {

// The front end's view of long work. It is called from any thread. Set it before work starts.
using ProgressObserver = std::function<void(std::string_view activity, double fraction)>;
void set_progress_observer(ProgressObserver observer);

// Asks running work to end with an `interrupted` error. Safe in a signal handler.
void set_interrupted(bool interrupted);
void throw_if_interrupted();

// Reports one activity of `total` units, such as bytes or rows, from any number of threads.
class Progress {
 public:
  Progress(std::string activity, std::uint64_t total) : activity_(std::move(activity)), total_(total) {}
  void advance(std::uint64_t units = 1);

 private:
  std::string activity_;
  std::uint64_t total_;
  std::atomic<std::uint64_t> done_ = 0;
};

}  // namespace npuscope
