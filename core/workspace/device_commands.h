#pragma once

#include "core/firmware/device_profile.h"
#include "core/firmware/firmware_export.h"
#include "core/workspace/session.h"

// What goes from a session to a device, and what comes back.

namespace cs {

/// The current version, with the current record as its self-test.
FirmwareExport exportFirmware(Session& session, const std::string& path);

/// Publishes its times, in place of an earlier profile's. They last until the model changes.
void showDeviceProfile(Session& session, const DeviceProfile& profile);

}  // namespace cs
