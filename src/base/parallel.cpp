#include "base/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>

#include "base/progress.h"

namespace npuscope {

namespace {

// By default a failure elsewhere cancels a nested loop, which then returns as if it had finished.
tbb::task_group_context own_context() { return {tbb::task_group_context::isolated}; }

}  // namespace

void with_threads(int threads, const std::function<void()>& work) {
  if (threads <= 0) return work();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

std::size_t thread_count() { return tbb::this_task_arena::max_concurrency(); }

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  const auto checked = [&](std::size_t index) {
    throw_if_interrupted();
    work(index);
  };
  if (count == 0) return;
  if (count == 1) return checked(0);
  // Isolation keeps a thread that waits here from taking up an outer job, such as another whole rank.
  tbb::this_task_arena::isolate([&] {
    auto context = own_context();
    tbb::parallel_for(std::size_t{0}, count, checked, tbb::simple_partitioner(), context);
  });
}

void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& work) {
  parallel_for((count + grain - 1) / grain,
               [&](std::size_t index) { work(index * grain, std::min(count, (index + 1) * grain)); });
}

void parallel_invoke(const std::vector<std::function<void()>>& jobs) {
  parallel_for(jobs.size(), [&](std::size_t index) { jobs[index](); });
}

void ordered_pieces(std::size_t count,
                    const std::function<std::string_view(std::size_t, std::string&)>& produce,
                    const std::function<void(std::string_view)>& consume) {
  if (count == 0) return;
  if (count == 1) {
    std::string scratch;
    return consume(produce(0, scratch));
  }
  // Pieces leave in order, so those in flight are consecutive and never share a buffer.
  std::vector<std::string> buffers(2 * thread_count());
  std::size_t next = 0;
  const auto hand_out = [&](tbb::flow_control& control) {
    throw_if_interrupted();
    if (next == count) control.stop();
    return next++;
  };
  const auto make = [&](std::size_t piece) { return produce(piece, buffers[piece % buffers.size()]); };
  using Mode = tbb::filter_mode;
  tbb::this_task_arena::isolate([&] {
    auto context = own_context();
    tbb::parallel_pipeline(buffers.size(),
                           tbb::make_filter<void, std::size_t>(Mode::serial_in_order, hand_out) &
                               tbb::make_filter<std::size_t, std::string_view>(Mode::parallel, make) &
                               tbb::make_filter<std::string_view, void>(Mode::serial_in_order, consume),
                           context);
  });
}

}  // namespace npuscope
