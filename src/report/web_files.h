#pragma once

#include <span>
#include <string_view>

namespace npuscope::report {

struct WebFile {
  // Within web/, such as "views/overview.js".
  std::string_view path;
  std::string_view text;
};

// The page's sources. cmake/web.cmake writes the definition.
std::span<const WebFile> web_files();

}  // namespace npuscope::report
