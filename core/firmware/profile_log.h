#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What two profilers print, taken by itself: no model is needed to read it.

namespace cs {

/// A line of TFLite Micro's MicroProfiler::Log or LogCsv.
struct MicroEvent {
  int64_t line = 0;
  /// An operator's type, or whatever the firmware has timed.
  std::string tag{};
  double ticks = 0;
  /// Rounded down. Only Log prints it.
  std::optional<double> milliseconds{};
  /// Counted from 0 in each printout. Only LogCsv prints it.
  std::optional<int64_t> number{};
};

/// A row of a "Run Order" table of TFLite's benchmark_model.
struct BenchmarkRow {
  int64_t line = 0;
  int32_t graph = 0;
  /// An operator's type, or a delegate's name.
  std::string type{};
  /// The names of the outputs as "[a, b]"; empty for work that is no node of the graph.
  std::string outputs{};
  /// Early versions print none. Delegates are numbered after the operators.
  std::optional<int64_t> node{};
  /// Of all its calls in one inference.
  double seconds = 0;
};

/// Exactly one of the lists has entries.
struct ProfileLog {
  std::vector<MicroEvent> events;
  /// Of the last benchmark, without its initialization.
  std::vector<BenchmarkRow> rows;
  int64_t benchmarks = 0;
};

/// Passes over other lines, and over what a logger puts before each. Throws if there are no times.
ProfileLog parseProfileLog(std::string text);

}  // namespace cs
