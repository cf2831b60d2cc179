#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/progress.h"

namespace npuscope::cli {

namespace {
constexpr std::chrono::milliseconds kQuietStart(300);
constexpr std::chrono::milliseconds kBetweenDraws(80);
constexpr int kBarWidth = 24;
}  // namespace

ProgressBar::ProgressBar() : next_draw_(std::chrono::steady_clock::now() + kQuietStart) {
  if (::isatty(STDERR_FILENO) != 0) {
    set_progress_observer([this](std::string_view activity, double fraction) { draw(activity, fraction); });
  }
}

ProgressBar::~ProgressBar() {
  set_progress_observer({});
  if (is_drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::draw(std::string_view activity, double fraction) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const auto now = std::chrono::steady_clock::now();
  if (!lock || now < next_draw_) return;
  next_draw_ = now + kBetweenDraws;
  is_drawn_ = true;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(fraction * kBarWidth), '#');
  fmt::print(stderr, "\r\033[K[{:<{}}] {:3.0f}% {:.40}", bar, kBarWidth, fraction * 100, activity);
}

}  // namespace npuscope::cli
