#include "profile/read/capture/calls.h"

#include "base/large_vector.h"

namespace npuscope::profile::capture {

void add_calls(const Side& host, const std::vector<ApiCall>& calls, Names& names, Profile& profile) {
  reserve_large(profile.calls, calls.size());
  const StringId model_load = profile.strings.intern("ModelLoad");
  const ApiCall* last_load = nullptr;
  for (const ApiCall& raw : calls) {
    const Nanos start = host.clock.time(raw.time);
    Call call{.start = start,
              .duration = host.clock.time(raw.end) - start,
              .name = names.of_type(raw.level, raw.type),
              .thread = raw.thread,
              .level = raw.level,
              .family = static_cast<std::uint16_t>(raw.level == kAclLevel ? raw.type >> 16 : 0)};
    if (raw.level == kModelLevel) {
      call.item = profile.strings.intern(std::to_string(raw.item));
    } else if (raw.item != 0) {
      call.item = names.of_optional_hash(raw.item);
    }
    // A model may be loaded long before the capture begins, and still matters to it.
    if (call.name == model_load) last_load = &raw;
    const bool is_in_load =
        last_load != nullptr && last_load->thread == raw.thread && raw.end <= last_load->end;
    call.is_early = call.end() < host.collection_begin && !is_in_load && !host.chip->has_python_tables;
    profile.calls.push_back(call);
  }
}

}  // namespace npuscope::profile::capture
