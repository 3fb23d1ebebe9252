#pragma once

#include "core/firmware/device_profile.h"
#include "core/firmware/profile_log.h"

// Gives a log's times to the operators of a valid model, or throws if they are another model's.

namespace cs {

/// Events name only types, so they are followed along the ways that an inference can take.
DeviceProfile matchMicroEvents(const Model& model, const std::vector<MicroEvent>& events);

/// Rows name an operator's index, type and outputs, and all must agree.
DeviceProfile matchBenchmark(const Model& model, const ProfileLog& log);

/// As both profilers call the operator's type.
inline std::string profilerTag(const Node& node) {
  return node.code == Op::Custom ? node.customCode : operatorName(node);
}

}  // namespace cs
