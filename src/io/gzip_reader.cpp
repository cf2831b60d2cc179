#include "io/gzip_reader.h"

#include <zlib.h>

#include <algorithm>

#include "base/error.h"

namespace npuscope {

GzipReader::GzipReader(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
  constexpr unsigned kBufferBytes = 32 << 10;
  if (!file_) throw errno_error(ErrorKind::input, path, "cannot open it");
  gzbuffer(file_.get(), kBufferBytes);
}

bool GzipReader::append(std::string& text, unsigned count) {
  const std::size_t size = text.size();
  text.resize(size + count);
  const int read = gzread(file_.get(), text.data() + size, count);
  text.resize(size + std::max(read, 0));
  return read > 0;
}

}  // namespace npuscope
