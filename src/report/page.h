#pragma once

#include <limits>
#include <map>
#include <mutex>
#include <string>

#include "base/value.h"

namespace npuscope::report {

// One HTML file: the sources in web/, and named parts of data that the browser unpacks when a view first
// needs them. Parts are compressed and in base64, so no text from the input can become markup.
class Page {
 public:
  // Thread-safe. `name` is ours, never the input's.
  void attach(const std::string& name, const Value& data,
              std::size_t most_cells = std::numeric_limits<std::size_t>::max());
  void detach(const std::string& name);
  // Of all parts, as they are in the file.
  std::size_t attached_bytes();
  std::string html() const;

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> parts_;
};

}  // namespace npuscope::report
