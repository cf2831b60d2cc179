#pragma once

#include <chrono>
#include <mutex>
#include <string_view>

namespace npuscope::cli {

// While it lives, shows long work on standard error if that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

 private:
  void draw(std::string_view activity, double fraction);

  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_draw_;
  bool is_drawn_ = false;
};

}  // namespace npuscope::cli
