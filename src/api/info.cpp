#include "api/info.h"

#include "base/error.h"
#include "profile/read/ranks.h"

namespace npuscope::api {

Answer info(const InfoOptions& options) {
  const auto sources = profile::find_ranks(options.path);
  if (sources.empty()) throw input_error(options.path, "holds no profile");
  Answer answer;
  answer.facts.set("kind", sources.front().kind);
  answer.say(sources.front().kind);
  return answer;
}

}  // namespace npuscope::api
