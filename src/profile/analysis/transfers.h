#pragma once

#include "profile/profile.h"

namespace npuscope::profile {

// What each communication operator moved, over which links, and how long it waited, from its tasks.
// A profile without those tasks yields only the operators' names, groups and times.
Communication derive_communication(const Profile& profile);

// From its packets.
void set_large_packet_ratio(Transfer& transfer);

// Adds times and traffic.
void add_to_total(CommunicationOp& sum, const CommunicationOp& op);

}  // namespace npuscope::profile
