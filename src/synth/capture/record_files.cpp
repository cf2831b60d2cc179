#include "synth/capture/record_files.h"

#include <fmt/core.h>

namespace npuscope::synth {

void SliceWriter::add(std::string_view record) {
  while (!record.empty()) {
    const std::string_view part = record.substr(0, slice_bytes_ - pending_.size());
    pending_ += part;
    record.remove_prefix(part.size());
    if (pending_.size() == slice_bytes_) flush();
  }
}

void SliceWriter::flush() {
  if (pending_.empty()) return;
  const std::string path = fmt::format("{}.slice_{}", stem_.native(), next_slice_++);
  write_file(outputs_, path, pending_);
  write_file(outputs_, path + ".done",
             fmt::format("filesize:{}\nstarttime:0\nendtime  :0\n", pending_.size()));
  pending_.clear();
}

void RecordFiles::add(std::string_view series, std::string_view record) {
  auto writer = writers_.find(series);
  if (writer == writers_.end()) {
    const std::string name(series);
    writer = writers_.try_emplace(name, folder_ / "data" / (name + suffix_), slice_bytes_, outputs_).first;
  }
  writer->second.add(record);
}

void RecordFiles::flush() {
  for (auto& [name, writer] : writers_) writer.flush();
}

}  // namespace npuscope::synth
