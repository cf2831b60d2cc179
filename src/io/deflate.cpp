#include "io/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include <bit>
#include <memory>
#include <new>
#include <vector>

#include "base/parallel.h"

namespace npuscope {

namespace {

using namespace std::string_view_literals;

constexpr int kMemoryLevel = 8;
constexpr std::size_t kOutputStep = 1 << 16;
// Deflate, no name, no time, Unix.
constexpr auto kGzipHeader = "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv;
constexpr auto kEmptyLastBlock = "\x03\0"sv;

const Bytef* as_bytes(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

// Negative window bits leave out zlib's header and checksum.
void put_deflated(TextBuffer& out, std::initializer_list<std::string_view> parts, int window_bits,
                  int ending) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits, kMemoryLevel, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  for (const std::string_view& part : parts) {
    stream.next_in = as_bytes(part);
    stream.avail_in = part.size();
    do {
      stream.next_out = reinterpret_cast<Bytef*>(out.reserve(kOutputStep));
      stream.avail_out = kOutputStep;
      deflate(&stream, &part + 1 == parts.end() ? ending : Z_NO_FLUSH);
      out.advance_to(reinterpret_cast<char*>(stream.next_out));
    } while (stream.avail_out == 0);
  }
}

}  // namespace

void put_zlib_stream(TextBuffer& out, std::initializer_list<std::string_view> parts) {
  put_deflated(out, parts, MAX_WBITS, Z_FINISH);
}

PieceFile::PieceFile(OutputSet& outputs, const std::filesystem::path& path, bool is_gzip)
    : file_(outputs, path), is_gzip_(is_gzip) {
  if (is_gzip_) file_.write(kGzipHeader);
}

// The pieces end on a byte and join into one gzip member, as some readers stop after the first.
void PieceFile::write(std::size_t count, const std::function<void(std::size_t, TextBuffer&)>& put) {
  struct Plain {
    uLong checksum = 0;
    z_off_t size = 0;
  };
  std::vector<Plain> plain(is_gzip_ ? count : 0);
  const auto produce = [&](std::size_t piece, std::string& scratch) {
    TextBuffer out(scratch);
    if (!is_gzip_) {
      put(piece, out);
      return out.text();
    }
    thread_local std::string storage;
    TextBuffer whole(storage);
    put(piece, whole);
    const std::string_view text = whole.text();
    plain[piece] = {crc32_z(0, as_bytes(text), text.size()), static_cast<z_off_t>(text.size())};
    put_deflated(out, {text}, -MAX_WBITS, Z_SYNC_FLUSH);
    return out.text();
  };
  ordered_pieces(count, produce, [&](std::string_view bytes) { file_.write(bytes); });
  for (const Plain& piece : plain) {
    checksum_ = crc32_combine(checksum_, piece.checksum, piece.size);
    size_ += piece.size;
  }
}

void PieceFile::write(std::string_view text) {
  write(1, [&](std::size_t, TextBuffer& out) { out.put(text); });
}

void PieceFile::close() {
  if (is_gzip_) {
    static_assert(std::endian::native == std::endian::little);
    const std::uint32_t trailer[] = {checksum_, size_};
    file_.write(kEmptyLastBlock);
    file_.write({reinterpret_cast<const char*>(trailer), sizeof trailer});
  }
  file_.close();
}

}  // namespace npuscope
