#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// The program's threads. oneTBB stays behind these functions because its headers compile slowly.
// They nest freely, pass on an exception, and stop when the user interrupts.
namespace npuscope {

// Runs `work` with at most `threads` threads; 0 means one for each core.
void with_threads(int threads, const std::function<void()>& work);
std::size_t thread_count();

// Calls `work(0)` to `work(count - 1)`. Each should be worth a task: a file, a rank, a tensor.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

// Calls `work(begin, end)` for consecutive ranges of `grain` items. The ranges do not depend on the
// number of threads, so neither does a result that is combined in the order of `begin / grain`.
void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t begin, std::size_t end)>& work);

void parallel_invoke(const std::vector<std::function<void()>>& jobs);

// Makes `count` pieces of output in parallel and hands them to `consume` in order, holding few at a time.
// `produce` returns a view into its scratch buffer, which it finds as an earlier piece left it.
void ordered_pieces(std::size_t count,
                    const std::function<std::string_view(std::size_t piece, std::string& scratch)>& produce,
                    const std::function<void(std::string_view)>& consume);

}  // namespace npuscope
