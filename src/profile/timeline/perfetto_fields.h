#pragma once

#include <cstdint>

// The numbers of the fields that we write, from Perfetto's perfetto_trace.proto, by message.
namespace npuscope::profile::timeline::perfetto {

using Field = std::uint32_t;

struct Trace {
  static constexpr Field kPacket = 1;
};

struct Packet {
  static constexpr Field kClockSnapshot = 6, kTimestamp = 8, kSequence = 10, kTrackEvent = 11,
                         kInternedData = 12, kFlags = 13, kCompressedPackets = 50, kTrackDescriptor = 60;
  static constexpr int kStateIsCleared = 1;
};

struct Snapshot {
  static constexpr Field kClock = 1;
};

struct Clock {
  static constexpr Field kId = 1, kTimestamp = 2;
  static constexpr int kRealTime = 1, kTraceTime = 6;
};

struct TrackEvent {
  static constexpr Field kCategory = 3, kAnnotation = 4, kType = 9, kName = 10, kTrack = 11,
                         kCounterValue = 44, kFlow = 47, kEndingFlow = 48;
  static constexpr int kBegin = 1, kEnd = 2, kCounter = 4;
};

struct Annotation {
  static constexpr Field kName = 1, kFlag = 2, kInteger = 4, kReal = 5, kText = 17;
};

struct Interned {
  static constexpr Field kCategories = 1, kEventNames = 2, kAnnotationNames = 3, kAnnotationTexts = 29;
  // Of each of those.
  static constexpr Field kId = 1, kText = 2;
};

struct TrackDescriptor {
  static constexpr Field kUuid = 1, kName = 2, kProcess = 3, kParent = 5, kCounter = 8, kChildOrdering = 11,
                         kRank = 12;
  static constexpr int kByRank = 3;
};

struct ProcessDescriptor {
  static constexpr Field kPid = 1, kName = 6, kLabel = 8;
};

}  // namespace npuscope::profile::timeline::perfetto
