#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "tensor/tensor.h"

namespace npuscope::python {

// Writes .pt files on a thread of its own. After a failed write, `written` and `wait` throw its error.
class TensorQueue {
 public:
  TensorQueue(std::filesystem::path folder, std::size_t most_bytes)
      : folder_(std::move(folder)), most_bytes_(most_bytes) {}
  TensorQueue(const TensorQueue&) = delete;
  TensorQueue& operator=(const TensorQueue&) = delete;
  ~TensorQueue();

  // Copies the elements, first waiting for room. Returns what `written` will be once the file is there.
  // An output is the next call's input, so a tensor with the `statistics`, checksum, type and shape of an
  // earlier one becomes a hard link to its file.
  std::size_t put(const std::string& name, const Tensor& tensor, const std::string& statistics);
  std::size_t written();
  // Also ends the thread, so that none is left between steps for a fork to lose.
  void wait();

 private:
  struct File {
    std::string name;
    std::string statistics;
    Tensor tensor;
    std::size_t size;
  };

  void end_writer();
  void write_files();
  void write(const File& file);
  void throw_if_failed() const;

  std::filesystem::path folder_;
  std::size_t most_bytes_;
  // Only the writing thread uses this.
  std::map<std::string, std::string> name_of_content_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<File> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::size_t accepted_ = 0;
  std::size_t written_ = 0;
  bool is_writing_ = false;
  int waiting_for_end_ = 0;
  std::exception_ptr failure_;
  std::thread writer_;
};

}  // namespace npuscope::python
