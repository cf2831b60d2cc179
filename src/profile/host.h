#pragma once

#include <cstdint>
#include <optional>

#include "base/string_pool.h"
#include "base/time.h"

// What the framework did on the host.
namespace npuscope::profile {

enum class HostEventKind : std::uint8_t {
  // A torch operator or a marked range: "aten::mm", "ProfilerStep#3", "enumerate(DataLoader)#...".
  op,
  // A Python function or module.
  python,
  // The two ends of the queue between the framework's thread and the one that launches kernels.
  enqueue,
  dequeue,
  garbage_collection,
};

struct HostEvent {
  Nanos start = 0;
  Nanos duration = 0;
  StringId name{};
  std::uint32_t thread = 0;
  HostEventKind kind = HostEventKind::op;

  Nanos end() const { return start + duration; }
};

// Where on the host an operator came from.
struct Launch {
  // When the framework issued it.
  std::optional<Nanos> time;
  // The innermost event of kind `op` around that time, in `Profile::host_events`.
  std::optional<std::uint32_t> event;
};

// All calls of one name into CANN: a row of api_statistic.
struct CallTotal {
  StringId name{};
  // "acl", "runtime", "node" and so on.
  StringId level{};
  std::uint64_t count = 0;
  Nanos total = 0;
  Nanos longest = 0;
};

}  // namespace npuscope::profile
