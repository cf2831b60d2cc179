#pragma once

#include <array>
#include <cstring>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "io/output.h"

namespace npuscope::synth {

// A record being filled in; the counterpart of `Record`.
template <std::size_t Size>
class RecordBytes {
 public:
  template <class T, std::size_t Offset>
  RecordBytes& set(std::type_identity_t<T> value) {
    static_assert(Offset + sizeof(T) <= Size);
    std::memcpy(&bytes_[Offset], &value, sizeof(T));
    return *this;
  }
  operator std::string_view() const { return {bytes_.data(), Size}; }

 private:
  std::array<char, Size> bytes_{};
};

// Writes a series as numbered slices, each with its .done file.
class SliceWriter {
 public:
  // `stem` is the path up to ".slice_". A slice size that is no multiple of the records' makes them straddle.
  SliceWriter(std::filesystem::path stem, std::size_t slice_bytes, OutputSet& outputs)
      : stem_(std::move(stem)), slice_bytes_(slice_bytes), outputs_(outputs) {}

  void add(std::string_view record);
  void flush();

 private:
  std::filesystem::path stem_;
  std::size_t slice_bytes_;
  OutputSet& outputs_;
  std::string pending_;
  int next_slice_ = 0;
};

// The series of one side's data folder.
class RecordFiles {
 public:
  // `suffix` follows each name: a device's ".0".
  RecordFiles(std::filesystem::path folder, std::string suffix, std::size_t slice_bytes, OutputSet& outputs)
      : folder_(std::move(folder)),
        suffix_(std::move(suffix)),
        slice_bytes_(slice_bytes),
        outputs_(outputs) {}

  void add(std::string_view series, std::string_view record);
  void flush();

 private:
  std::filesystem::path folder_;
  std::string suffix_;
  std::size_t slice_bytes_;
  OutputSet& outputs_;
  std::map<std::string, SliceWriter, std::less<>> writers_;
};

}  // namespace npuscope::synth
