#include "io/open_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace npuscope {

OpenFolder::OpenFolder(const std::filesystem::path& path) : stream_(::opendir(path.c_str())) {
  if (stream_ == nullptr) throw errno_error(ErrorKind::input, path, "cannot list it");
}

OpenFolder::~OpenFolder() { ::closedir(stream_); }

std::vector<FolderEntry> OpenFolder::entries() {
  std::vector<FolderEntry> found;
  ::rewinddir(stream_);
  while (const dirent* entry = ::readdir(stream_)) {
    if (entry->d_name[0] == '.') continue;
    bool is_folder = entry->d_type == DT_DIR;
    if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) {
      struct stat status{};
      is_folder = ::fstatat(::dirfd(stream_), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
    }
    found.push_back({entry->d_name, is_folder});
  }
  return found;
}

std::optional<OpenFolder::FileStart> OpenFolder::read_start(const std::string& name,
                                                            std::span<char> buffer) const {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const int descriptor = ::openat(::dirfd(stream_), name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return std::nullopt;
  const ssize_t count = ::pread(descriptor, buffer.data(), buffer.size(), 0);
  const off_t size = count == std::ssize(buffer) ? ::lseek(descriptor, 0, SEEK_END) : count;
  const int reason = errno;
  ::close(descriptor);
  errno = reason;
  if (size < 0) return std::nullopt;
  return FileStart{{buffer.data(), static_cast<std::size_t>(count)}, static_cast<std::uint64_t>(size)};
}

}  // namespace npuscope
