#include "core/workspace/device_commands.h"

#include <cmath>

#include "core/base/error.h"
#include "core/run/observer.h"
#include "core/workspace/session_commands.h"

namespace cs {

FirmwareExport exportFirmware(Session& session, const std::string& path) {
  const Model& model = session.facts().model();
  const SessionState& state = session.state();
  requireNotOpen(state, firmwareFiles(path));
  require(state.entry.graph == 0, "TFLite Micro runs only subgraph 0; choose its signature");
  require(state.inputs.problem.empty(), "{}", state.inputs.problem);
  return exportFirmware(model, state.inputs.values, path, session.stopToken());
}

void showDeviceProfile(Session& session, const DeviceProfile& profile) {
  for (const auto& [name, metric] : session.state().metrics) {
    if (!unitOfDeviceMetric(name)) continue;
    for (const auto& [node, time] : *metric) session.publish({name, node, NAN});
  }
  for (const auto& [node, time] : profile.times)
    session.publish({deviceMetricName(profile.unit), node, time});
}

}  // namespace cs
