#include "io/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"

namespace npuscope {

namespace fs = std::filesystem;

OutputSet::~OutputSet() {
  for (const Staged& file : staged_) ::unlink(file.temporary.c_str());
}

fs::path OutputSet::stage(const fs::path& path) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) {
    throw Error(ErrorKind::output, fmt::format("{}: cannot create this folder: {}",
                                               path.parent_path().native(), error.message()));
  }
  if (const auto status = fs::status(path, error); fs::exists(status) && !fs::is_regular_file(status)) {
    throw Error(ErrorKind::output, fmt::format("{}: exists and is not a regular file", path.native()));
  }
  for (int attempt = 0;; ++attempt) {
    fs::path temporary =
        path.parent_path() / fmt::format(".{}.{}.partial", path.filename().native(), attempt);
    const int descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) throw errno_error(ErrorKind::output, path, "cannot create it");
    ::close(descriptor);
    const std::lock_guard lock(mutex_);
    staged_.push_back({temporary, path});
    return temporary;
  }
}

std::vector<fs::path> OutputSet::commit() {
  std::vector<fs::path> written;
  for (; !staged_.empty(); staged_.pop_back()) {
    const Staged& file = staged_.back();
    if (std::rename(file.temporary.c_str(), file.final.c_str()) != 0) {
      throw errno_error(ErrorKind::output, file.final, "cannot replace it");
    }
    written.push_back(file.final);
  }
  std::sort(written.begin(), written.end());
  return written;
}

OutputFile::OutputFile(OutputSet& set, const fs::path& path)
    : path_(path), descriptor_(::open(set.stage(path).c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw errno_error(ErrorKind::output, path, "cannot create it");
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) throw errno_error(ErrorKind::output, path_, "cannot write it");
    bytes.remove_prefix(written);
  }
}

void OutputFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) {
    throw errno_error(ErrorKind::output, path_, "cannot write it");
  }
}

void write_file(OutputSet& set, const fs::path& path, std::string_view bytes) {
  OutputFile file(set, path);
  file.write(bytes);
  file.close();
}

}  // namespace npuscope
