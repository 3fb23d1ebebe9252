#pragma once

#include <vector>

#include "core/base/error.h"

// What a runtime has against an operator.

namespace cs {

/// A runtime has several sets of kernels, and a file should be right in all of them.
using KernelSets = uint8_t;

namespace kernels {

constexpr KernelSets kReference = 1;
constexpr KernelSets kOptimized = 2;
constexpr KernelSets kXnnpack = 4;
/// XNNPACK leaves many uses to the optimized kernels, so an app cannot count on its taking over one
/// that those lack.
constexpr KernelSets kDefault = kOptimized | kXnnpack;
constexpr KernelSets kAll = kReference | kOptimized | kXnnpack;
/// Any of them, in an app that does not link the Flex delegate.
constexpr KernelSets kWithoutFlex = 8;
/// All of TFLite Micro's.
constexpr KernelSets kMicro = 16;

}  // namespace kernels

struct Objection {
  /// Those that refuse the operator, or compute something else than it says.
  KernelSets kernels;
  /// About the operator, which it calls "it".
  std::string reason;
};

/// Keeps the first reason that each set of kernels has.
class Objections {
 public:
  /// Returns `holds`.
  template <class... Args>
  bool expect(bool holds, KernelSets sets, fmt::format_string<const Args&...> reason,
              const Args&... arguments) {
    if (!holds) add(sets, reason, fmt::make_format_args(arguments...));
    return holds;
  }
  template <class... Args>
  bool expect(bool holds, fmt::format_string<const Args&...> reason, const Args&... arguments) {
    return expect(holds, kernels::kAll, reason, arguments...);
  }

  KernelSets kernels() const { return kernels_; }
  const std::vector<Objection>& list() const { return list_; }

 private:
  void add(KernelSets sets, fmt::string_view reason, fmt::format_args arguments);

  KernelSets kernels_ = 0;
  std::vector<Objection> list_;
};

}  // namespace cs
