#include "profile/side_tracks.h"

namespace npuscope::profile {

std::span<const SideTrack> side_tracks() {
  static const std::vector<SideTrack> tracks = {};
  return tracks;
}

}  // namespace npuscope::profile
