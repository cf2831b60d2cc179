#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <string_view>

#include "io/output.h"
#include "io/text_buffer.h"

namespace npuscope {

// Appends `parts` as one zlib stream, compressed for speed.
void put_zlib_stream(TextBuffer& out, std::initializer_list<std::string_view> parts);

// A file that is formatted, and if wanted compressed, in pieces on all threads.
class PieceFile {
 public:
  PieceFile(OutputSet& outputs, const std::filesystem::path& path, bool is_gzip = false);

  // `put` must not start parallel work of its own.
  void write(std::size_t count, const std::function<void(std::size_t piece, TextBuffer& out)>& put);
  void write(std::string_view text);
  void close();

 private:
  OutputFile file_;
  bool is_gzip_;
  std::uint32_t checksum_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace npuscope
