#include "core/targets/objections.h"

namespace cs {

void Objections::add(KernelSets sets, fmt::string_view reason, fmt::format_args arguments) {
  if ((sets & ~kernels_) == 0) return;
  kernels_ |= sets;
  std::erase_if(list_, [&](const Objection& earlier) { return (earlier.kernels & ~sets) == 0; });
  list_.push_back({sets, fmt::vformat(reason, arguments)});
}

}  // namespace cs
