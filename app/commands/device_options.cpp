#include "app/commands/device_options.h"

#include "core/diagnose/report/arena_report.h"

namespace cs {

void DeviceOptions::declare(Arguments& arguments) {
  arguments.optional("--arena", "SIZE", budget_,
                     "The arena that the microcontroller can spare, such as 96K");
  arguments.choice("--kernels", kernels_, microKernelNames(),
                   "The kernels that its firmware links");
}

Device DeviceOptions::valueFor(std::optional<Target> target) const {
  require(target == Target::Micro || (budget_.empty() && kernels_.empty()),
          "--arena and --kernels need --target micro");
  return {kernels_.empty() ? MicroKernels::Reference : findMicroKernels(kernels_),
          budget_.empty() ? std::nullopt : std::optional(parseBudget(budget_))};
}

}  // namespace cs
