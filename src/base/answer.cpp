#include "base/answer.h"

namespace npuscope {

void Answer::say(std::string text, Tone tone) { page.emplace_back(Line{std::move(text), tone}); }

void Answer::show(Table table) { page.emplace_back(std::move(table)); }

}  // namespace npuscope
