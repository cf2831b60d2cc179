#include "profile/read/capture/record_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>
#include <utility>

namespace npuscope::profile::capture {

namespace {

// Away from the old alignment, this many records in a row must look right before we trust the new one.
constexpr int kRecordsToConfirm = 3;
// Holds the longest look ahead, and still fits in the second-level cache.
constexpr std::size_t kBufferBytes = (kRecordsToConfirm + 2) * kLongestRecord;

}  // namespace

RecordReader::RecordReader(const Series& series, Framing framing, std::string_view affects, Losses& losses)
    : series_(series),
      framing_(framing),
      affects_(affects),
      losses_(losses),
      progress_("reading " + series.name, series.size()),
      capacity_(std::min<std::uint64_t>(kBufferBytes, series.size() + 1)),
      buffer_(std::make_unique_for_overwrite<char[]>(capacity_)) {
  begin_reading(series, affects, losses);
}

std::string_view RecordReader::next_carefully() {
  while (fill(1) || start_next_run()) {
    if (!fill(1)) continue;
    if (const std::size_t size = whole_size_at(0); size != 0) {
      const bool is_followed = fill(size + kHeadBytes) && size_at(size) != 0;
      if (is_followed || available() == size || survived_damage_after(size)) return take(size);
    }
    skip_damage();
  }
  if (!std::exchange(has_reported_bytes_, true)) {
    if (auto shortfall = find_shortfall(series_, affects_)) losses_.add(std::move(*shortfall));
  }
  return {};
}

std::size_t RecordReader::whole_size_at(std::size_t ahead) {
  if (!fill(ahead + kHeadBytes)) return 0;
  const std::size_t size = size_at(ahead);
  return fill(ahead + size) ? size : 0;
}

bool RecordReader::is_good_restart(std::size_t ahead, std::size_t skipped) {
  if (framing_.is_likely == nullptr || whole_size_at(ahead) == 0) return false;
  const bool is_expected =
      is_slice_border(run_offset() + ahead) || (last_size_ != 0 && skipped % last_size_ == 0);
  for (int count = 0; count < (is_expected ? 1 : kRecordsToConfirm); ++count) {
    if (!fill(ahead + kHeadBytes)) return true;
    const std::size_t size = size_at(ahead);
    if (size == 0 || !framing_.is_likely(Head(buffer_.get() + position_ + ahead))) {
      return count > 0 && is_slice_border(run_offset() + ahead);
    }
    ahead += size;
  }
  return true;
}

// What follows this record is no record. The damage may have begun inside it.
bool RecordReader::survived_damage_after(std::size_t size) {
  for (std::size_t ahead = 1; ahead < size; ++ahead) {
    if (is_good_restart(ahead, ahead)) return false;
  }
  if (available() < size + kHeadBytes || is_slice_border(run_offset() + size) || records_taken_ == 0)
    return true;
  // Records end in padding or in the high half of a time or a name, so an ending never seen is garbage.
  const auto seen = std::span(recent_endings_).first(std::min(records_taken_, recent_endings_.size()));
  return std::ranges::find(seen, ending_of({buffer_.get() + position_, size})) != seen.end();
}

void RecordReader::skip_damage() {
  const std::uint64_t start = run_offset();
  do {
    ++position_;
  } while (fill(1) && !is_good_restart(0, run_offset() - start));
  report(start, run_offset() - start);
}

void RecordReader::report(std::uint64_t offset, std::uint64_t bytes) {
  const std::size_t index = std::ranges::upper_bound(slice_offsets_, offset) - slice_offsets_.begin() - 1;
  Loss loss{"garbage",
            bytes,
            "byte",
            series_.slices[run_begin_ + index].path,
            offset - slice_offsets_[index],
            "these bytes are no records",
            affects_};
  if (bytes < std::max(last_size_, available() >= kHeadBytes ? size_at(0) : kLongestRecord)) {
    if (available() == 0 || is_slice_border(offset + bytes)) {
      loss.kind = "cut_tail";
      loss.detail = "the slice ends inside a record";
    } else if (is_slice_border(offset)) {
      loss.kind = "cut_head";
      loss.detail = "the slice begins inside a record whose start is gone";
    }
  }
  losses_.add(std::move(loss));
  has_reported_bytes_ = true;
}

bool RecordReader::start_next_run() {
  const auto& slices = series_.slices;
  run_begin_ = run_end_;
  while (run_begin_ < slices.size() && !slices[run_begin_].size) ++run_begin_;
  if (run_begin_ == slices.size()) return false;
  std::uint64_t run_size = *slices[run_begin_].size;
  for (run_end_ = run_begin_ + 1; run_end_ < slices.size(); ++run_end_) {
    if (!slices[run_end_].size || slices[run_end_].number != slices[run_end_ - 1].number + 1) break;
    run_size += *slices[run_end_].size;
  }
  next_slice_ = run_begin_;
  slice_offsets_.clear();
  buffer_offset_ = position_ = filled_ = 0;
  // With no mark to go by, assume that a run whose head is gone ends with a whole record.
  if (framing_.is_likely == nullptr && slices[run_begin_].number > 0 && fill(kHeadBytes)) {
    const std::size_t partial = run_size % size_at(0);
    if (partial != 0 && fill(partial)) {
      position_ += partial;
      report(0, partial);
    }
  }
  return true;
}

bool RecordReader::fill(std::size_t wanted) {
  while (available() < wanted) {
    if (!file_.is_open()) {
      if (next_slice_ == run_end_) return false;
      const Slice& slice = series_.slices[next_slice_++];
      slice_offsets_.push_back(buffer_offset_ + filled_);
      file_.open(slice.path, std::ios::binary);
    }
    std::memmove(buffer_.get(), buffer_.get() + position_, available());
    buffer_offset_ += position_;
    filled_ -= std::exchange(position_, 0);
    if (filled_ == capacity_) return false;  // The file has grown since it was listed.
    file_.read(buffer_.get() + filled_, static_cast<std::streamsize>(capacity_ - filled_));
    filled_ += file_.gcount();
    progress_.advance(file_.gcount());
    if (file_.good()) continue;
    if (!file_.eof()) {
      losses_.add({"unreadable_file", 1, "file", series_.slices[next_slice_ - 1].path,
                   buffer_offset_ + filled_ - slice_offsets_.back(), std::strerror(errno), affects_});
    }
    file_.close();
    file_.clear();
  }
  return true;
}

bool RecordReader::is_slice_border(std::uint64_t offset) const {
  return std::ranges::binary_search(slice_offsets_, offset);
}

}  // namespace npuscope::profile::capture
