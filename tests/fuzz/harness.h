#pragma once

#include <string>

#include "core/base/bytes.h"
#include "core/base/function_ref.h"

namespace cs::test {

/// Each target defines this. It may throw an Error or run out of memory; all else is a finding.
void fuzz(const Bytes& input);

/// Returns false where `action` ends in one of those two ways.
bool attempt(FunctionRef<void()> action);

/// Reports a finding that no sanitizer sees.
void expect(bool holds, std::string_view finding);

/// Until the input is done with, larger allocations throw std::bad_alloc.
void limitAllocations(size_t bytes);

/// Writes a file in a folder of this process's own, and returns its path.
std::string scratchFile(const std::string& name, std::string_view content);

}  // namespace cs::test
