// Source for a device's firmware, and the times that come back from it.

#include "core/python/session_handle.h"
#include "core/workspace/device_commands.h"

namespace cs {
namespace {

std::string loadProfile(SessionHandle& handle, const std::string& path) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  const DeviceProfile profile = loadDeviceProfile(session->facts(), path);
  showDeviceProfile(*session, profile);
  return profileAsJson(session->facts().model(), profile);
}

void exportFiles(SessionHandle& handle, const std::string& path) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  session.printNotices(exportFirmware(*session, path).notices);
}

}  // namespace

void bindDevices(SessionClass& sessions) {
  sessions.def("export_firmware", &exportFiles).def("load_profile", &loadProfile);
}

}  // namespace cs
