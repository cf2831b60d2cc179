#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>
#include <vector>

#include "base/error.h"
#include "base/losses.h"
#include "base/parallel.h"
#include "base/progress.h"

namespace npuscope::api {

// Calls `work(job)` in parallel on a few dumps at a time, which bounds the memory, and hands each result to
// `consume(job, result)` in order. An input error becomes a loss; if no job is left, the first is thrown.
template <class Job, class Work, class Consume>
void in_batches(const std::vector<Job>& jobs, Losses& losses, Work work, Consume consume) {
  constexpr std::size_t kLargestBatch = 8;
  const std::size_t batch = std::min(thread_count(), kLargestBatch);
  Progress progress("reading dumps", jobs.size());
  std::vector<Error> failures;
  for (std::size_t first = 0; first < jobs.size(); first += batch) {
    const std::size_t count = std::min(batch, jobs.size() - first);
    std::vector<std::optional<std::invoke_result_t<Work&, const Job&>>> results(count);
    std::vector<std::optional<Error>> errors(count);
    parallel_for(count, [&](std::size_t index) {
      try {
        results[index].emplace(work(jobs[first + index]));
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::input) throw;
        errors[index] = error;
      }
      progress.advance();
    });
    for (std::size_t index = 0; index < count; ++index) {
      if (results[index]) consume(jobs[first + index], std::move(*results[index]));
      if (errors[index]) failures.push_back(*errors[index]);
    }
  }
  if (!failures.empty() && failures.size() == jobs.size()) throw Error(failures.front());
  for (const Error& failure : failures) {
    losses.add({"unreadable_dump", 1, "file", "", std::nullopt, failure.what(), "that step and rank"});
  }
}

}  // namespace npuscope::api
