#pragma once

#include <string>
#include <string_view>
#include <vector>

// Tensors that a device has printed. docs/references.md lists the forms that are read.

namespace cs {

struct LoggedTensor {
  /// The words before its numbers. May be empty.
  std::string label;
  /// Where it starts, counted from 1.
  int64_t line = 0;
  std::vector<double> numbers{};
  bool isHex = false;
  /// The unit of the last digit that its largest number has; 0 if all are written as integers.
  double resolution = 0;
};

/// Lines without numbers, and the time stamps and tags before the others, are passed over.
std::vector<LoggedTensor> parseSerialLog(std::string_view text);

}  // namespace cs
