#pragma once

#include "core/analysis/colouring.h"

// The time that each operator took on a device, as its profiler printed it.

namespace cs {

enum class TimeUnit : uint8_t { Seconds, Ticks };
constexpr TimeUnit kTimeUnits[] = {TimeUnit::Seconds, TimeUnit::Ticks};

struct DeviceProfile {
  enum class Profiler : uint8_t { Micro, Benchmark };

  Profiler profiler;
  TimeUnit unit = TimeUnit::Seconds;
  /// The mean of one inference. An operator's time leaves out that of the subgraphs that it calls.
  std::map<NodeRef, double> times{};
  /// What the log gives to no operator, such as a delegate's work.
  double unplaced = 0;
  /// What was averaged, converted or left out.
  std::vector<std::string> notices{};
};

/// Throws, with the line that says so, if the log is of another model.
DeviceProfile readDeviceProfile(const ModelFacts& facts, std::string text);
/// Errors start with the file's name.
DeviceProfile loadDeviceProfile(const ModelFacts& facts, const std::string& path);

/// What "Colour by" calls them: "Device time" and "Device ticks".
std::string deviceMetricName(TimeUnit unit);
std::optional<TimeUnit> unitOfDeviceMetric(std::string_view name);
Colouring colourByDeviceTime(const ModelFacts& facts, TimeUnit unit,
                             const std::map<NodeRef, double>& times);

/// "1.25 ms" or "12.5 M ticks".
std::string formatTime(double time, TimeUnit unit);
/// "13 operators took 1.25 ms on the device".
std::string summaryOf(const DeviceProfile& profile);

/// Both list the slowest operator first.
std::string profileAsText(const Model& model, const DeviceProfile& profile);
std::string profileAsJson(const Model& model, const DeviceProfile& profile);

}  // namespace cs
