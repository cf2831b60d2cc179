#include "report/page.h"

#include <fmt/core.h>

#include "io/deflate.h"
#include "io/json_writer.h"
#include "report/packed_json.h"
#include "report/web_files.h"

namespace npuscope::report {

namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    std::uint32_t bits = 0;
    for (std::size_t index = 0; index < group.size(); ++index)
      bits |= std::uint32_t{static_cast<unsigned char>(group[index])} << (16 - 8 * index);
    for (std::size_t index = 0; index <= group.size(); ++index)
      text[start / 3 * 4 + index] = kDigits[bits >> (18 - 6 * index) & 63];
  }
  return text;
}

}  // namespace

void Page::attach(const std::string& name, const Value& data, std::size_t most_cells) {
  std::string storage;
  TextBuffer deflated(storage);
  put_zlib_stream(deflated, {packed_json(data, most_cells)});
  std::string part = base64(deflated.text());
  const std::scoped_lock lock(mutex_);
  parts_[name] = std::move(part);
}

void Page::detach(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  parts_.erase(name);
}

std::size_t Page::attached_bytes() {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const auto& [name, part] : parts_) bytes += part.size();
  return bytes;
}

std::string Page::html() const {
  std::string html;
  std::string_view style;
  Value modules;
  for (const WebFile& file : web_files()) {
    if (file.path.ends_with(".html")) {
      html = file.text;
    } else if (file.path.ends_with(".css")) {
      style = file.text;
    } else {
      modules.set(fmt::format("web/{}", file.path), "data:text/javascript;base64," + base64(file.text));
    }
  }
  std::string parts;
  for (const auto& [name, part] : parts_)
    parts += fmt::format("<script type=\"text/plain\" id=\"part-{}\">{}</script>\n", name, part);
  const auto fill = [&](std::string_view mark, const std::string& text) {
    html.replace(html.find(mark), mark.size(), text);
  };
  fill("<!-- style -->", fmt::format("<style>\n{}</style>", style));
  fill("<!-- modules -->",
       fmt::format(R"(<script type="importmap">{}</script>)", to_json(Value().set("imports", modules))));
  fill("<!-- parts -->", parts);
  return html;
}

}  // namespace npuscope::report
