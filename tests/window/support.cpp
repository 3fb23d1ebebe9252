#include "tests/window/support.h"

#include <QtCore/qtestsupport_core.h>

#include <QCoreApplication>
#include <QDropEvent>
#include <QMimeData>
#include <QWidget>

#include "widgets/latest_job.h"

namespace cs::test {

std::string resource(const std::string& name) {
  return CIRCLESCOPE_SOURCE_DIR "/resources/" + name;
}

void waitUntil(FunctionRef<bool()> condition) {
  if (!QTest::qWaitFor(condition, 60'000)) throw std::runtime_error("waited in vain");
}

void settle(const Document& document) {
  // One event may post another, so being idle once proves nothing.
  waitUntil([&] {
    for (int round = 0; round < 4; ++round) {
      QCoreApplication::processEvents();
      if (!document.isIdle() || LatestJob::isAnyPending()) return false;
    }
    return true;
  });
}

void perform(Document& document, Workspace::Command command) {
  document.post(std::move(command));
  settle(document);
}

void dropOn(QWidget& window, const std::string& path) {
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(QString::fromStdString(path))});
  QDragEnterEvent enter({}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QDropEvent release({}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QCoreApplication::sendEvent(&window, &enter);
  QCoreApplication::sendEvent(&window, &release);
}

}  // namespace cs::test
