#include "app/window/menus.h"
#include "core/workspace/device_commands.h"
#include "widgets/file_dialogs.h"
#include "widgets/panels/profile_panel.h"
#include "widgets/text.h"

namespace cs {

void addDeviceActions(QMenu* menu, Actions& actions, Document& document, ProfilePanel& profile) {
  const auto exportTo = [&document](const QString& path) {
    const auto remark = std::make_shared<QString>();
    document.post(
        [=](Session& session) {
          FirmwareExport result = exportFirmware(session, path.toStdString());
          result.notices.insert(result.notices.begin(), result.summary);
          *remark = toQt(join(result.notices, "; "));
        },
        "Exporting",
        [&document, remark] {
          if (!remark->isEmpty()) Q_EMIT document.remarked(*remark);
        });
  };
  actions.add(menu, "Export for &Firmware…", {}, [&document, menu, exportTo] {
    askWhereToSave(*menu->parentWidget()->window(), "Export for Firmware",
                   toQt(firmwareFileName(document.state().path)),
                   {"C++ source (*.cc)", "C++ source for Arduino (*.cpp)"}, exportTo);
  });
  actions.add(menu, "Open Device &Profile…", {}, [&] { profile.askForDeviceProfile(); });
  actions.add(menu, "Paste Device Profile", {}, [&] { profile.pasteDeviceProfile(); });
}

}  // namespace cs
