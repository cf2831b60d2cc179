#include "base/progress.h"

#include "base/error.h"

namespace npuscope {

namespace {
ProgressObserver current_observer;
std::atomic<bool> is_interrupted = false;
}  // namespace

void set_progress_observer(ProgressObserver observer) { current_observer = std::move(observer); }

void set_interrupted(bool interrupted) { is_interrupted = interrupted; }

void throw_if_interrupted() {
  if (is_interrupted.load(std::memory_order_relaxed)) throw Error(ErrorKind::interrupted, "interrupted");
}

void Progress::advance(std::uint64_t units) {
  throw_if_interrupted();
  const std::uint64_t done = done_ += units;
  if (current_observer && total_ > 0) {
    current_observer(activity_, static_cast<double>(done) / static_cast<double>(total_));
  }
}

}  // namespace npuscope
