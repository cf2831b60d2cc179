#include "tensor_queue.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "tensor/pt_writer.h"
#include "tensor/statistics.h"

namespace npuscope::python {

namespace {
// What a waiting file costs besides its elements, so that tiny tensors fill the queue too.
constexpr std::size_t kBytesPerFile = 4096;
}  // namespace

TensorQueue::~TensorQueue() { end_writer(); }

void TensorQueue::end_writer() {
  std::unique_lock lock(mutex_);
  ++waiting_for_end_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !is_writing_; });
  --waiting_for_end_;
  if (writer_.joinable()) writer_.join();
}

std::size_t TensorQueue::put(const std::string& name, const Tensor& tensor, const std::string& statistics) {
  const std::size_t size = tensor.count() * element_size(tensor.dtype()) + kBytesPerFile;
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return failure_ || waiting_bytes_ == 0 || waiting_bytes_ + size <= most_bytes_; });
  if (failure_) return ++accepted_;
  waiting_bytes_ += size;
  lock.unlock();

  std::string copy;
  const std::string_view elements = tensor.elements(0, tensor.count(), copy);
  if (elements.data() != copy.data()) copy = elements;
  File file{name, statistics, Tensor(TensorBytes::owned(std::move(copy)), tensor.dtype(), tensor.shape()),
            size};

  lock.lock();
  waiting_.push_back(std::move(file));
  if (!std::exchange(is_writing_, true)) {
    if (writer_.joinable()) writer_.join();
    writer_ = std::thread(&TensorQueue::write_files, this);
  }
  changed_.notify_all();
  return ++accepted_;
}

std::size_t TensorQueue::written() {
  const std::lock_guard lock(mutex_);
  throw_if_failed();
  return written_;
}

void TensorQueue::wait() {
  end_writer();
  const std::lock_guard lock(mutex_);
  throw_if_failed();
}

void TensorQueue::throw_if_failed() const {
  if (failure_) std::rethrow_exception(failure_);
}

void TensorQueue::write_files() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [&] { return waiting_for_end_ > 0 || !waiting_.empty(); });
    if (waiting_.empty()) break;
    const File file = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      write(file);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    waiting_bytes_ -= file.size;
    ++written_;
    changed_.notify_all();
  }
  is_writing_ = false;
  changed_.notify_all();
}

void TensorQueue::write(const File& file) {
  const Tensor& tensor = file.tensor;
  const std::filesystem::path path = folder_ / file.name;
  const std::uint32_t crc = tensor_crc32(tensor);
  std::string& twin = name_of_content_[fmt::format("{} {} {} {}", crc, dtype_name(tensor.dtype()),
                                                   shape_text(tensor.shape()), file.statistics)];
  // Some file systems have no links.
  if (!twin.empty() && ::link((folder_ / twin).c_str(), path.c_str()) == 0) return;
  twin = file.name;

  const TensorBytes elements = tensor.row_major_bytes();
  const PtWrapping wrapping = pt_wrapping(tensor.dtype(), tensor.shape(), elements.view().size(), crc);
  std::FILE* const out =
      ::fdopen(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR), "wb");
  if (out == nullptr) throw errno_error(ErrorKind::output, path, "cannot create it");
  bool is_whole = true;
  for (const std::string_view part :
       {std::string_view(wrapping.before), elements.view(), std::string_view(wrapping.after)}) {
    is_whole = is_whole && std::fwrite(part.data(), 1, part.size(), out) == part.size();
  }
  if (std::fclose(out) != 0 || !is_whole) throw errno_error(ErrorKind::output, path, "cannot write it");
}

}  // namespace npuscope::python
