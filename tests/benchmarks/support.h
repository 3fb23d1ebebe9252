#pragma once

#include <string>
#include <vector>

namespace cs::test {

/// Runs the circlescope of this build without its output, and returns its peak memory in MB.
double peakMegabytesOf(const std::vector<std::string>& arguments);

/// Offscreen, with the default settings. It may be called again.
void startQt();

}  // namespace cs::test
