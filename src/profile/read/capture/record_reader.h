#pragma once

#include <array>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include "base/losses.h"
#include "base/progress.h"
#include "profile/read/capture/framing.h"
#include "profile/read/capture/series.h"

namespace npuscope::profile::capture {

// Streams the whole records of a series through a small buffer, across the borders of its slices.
// Damage costs only the records that it touches, and is listed in `losses`.
class RecordReader {
 public:
  // `affects` names what suffers when records of this series are lost.
  RecordReader(const Series& series, Framing framing, std::string_view affects, Losses& losses);

  // Valid until the next call. Empty at the end.
  std::string_view next() {
    // A record is whole if another begins where it ends.
    if (available() >= kHeadBytes) {
      const std::size_t size = size_at(0);
      if (size != 0 && available() >= size + kHeadBytes && size_at(size) != 0) return take(size);
    }
    return next_carefully();
  }

 private:
  std::size_t available() const { return filled_ - position_; }
  std::size_t size_at(std::size_t ahead) const {
    return framing_.size_of(Head(buffer_.get() + position_ + ahead));
  }

  std::string_view take(std::size_t size) {
    const std::string_view record(buffer_.get() + position_, size);
    recent_endings_[records_taken_++ % recent_endings_.size()] = ending_of(record);
    position_ += size;
    last_size_ = size;
    return record;
  }
  static std::uint32_t ending_of(std::string_view record) {
    return Record<4>(&record[record.size() - 4]).get<std::uint32_t, 0>();
  }

  std::string_view next_carefully();
  // The size of the record that lies wholly at `ahead`, or 0.
  std::size_t whole_size_at(std::size_t ahead);
  bool is_good_restart(std::size_t ahead, std::size_t skipped);
  bool survived_damage_after(std::size_t size);
  void skip_damage();
  void report(std::uint64_t offset, std::uint64_t bytes);

  // A run is slices with consecutive numbers. Offsets count from its first byte.
  bool start_next_run();
  bool fill(std::size_t wanted);
  std::uint64_t run_offset() const { return buffer_offset_ + position_; }
  bool is_slice_border(std::uint64_t offset) const;

  const Series& series_;
  Framing framing_;
  std::string affects_;
  Losses& losses_;
  Progress progress_;

  std::size_t run_begin_ = 0;
  std::size_t run_end_ = 0;
  std::size_t next_slice_ = 0;
  // Where each slice of the run that was opened begins.
  std::vector<std::uint64_t> slice_offsets_;
  std::ifstream file_;

  std::size_t capacity_;
  std::unique_ptr<char[]> buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::size_t position_ = 0;
  std::size_t filled_ = 0;

  std::array<std::uint32_t, 1024> recent_endings_{};
  std::size_t records_taken_ = 0;
  std::size_t last_size_ = 0;
  bool has_reported_bytes_ = false;
};

}  // namespace npuscope::profile::capture
