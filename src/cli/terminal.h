#pragma once

#include <string>

#include "base/answer.h"

namespace npuscope::cli {

// Whether a descriptor is a terminal whose user has not asked for NO_COLOR.
bool wants_colour(int descriptor);

// Text from the input cannot move the cursor or change colours: control characters become spaces.
std::string render_line(const Line& line, bool colour);
std::string render_page(const Answer& answer, bool colour);
std::string render_losses(const Losses& losses, bool colour);

}  // namespace npuscope::cli
