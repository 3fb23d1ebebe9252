#include "widgets/latest_job.h"

#include <QCoreApplication>
#include <QThreadPool>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "widgets/text.h"

namespace cs {
namespace {

/// The GUI thread's alone.
int pendingJobs = 0;

}  // namespace

bool LatestJob::isAnyPending() { return pendingJobs > 0; }

void LatestJob::launch(std::function<Delivery(const std::stop_token&)> work, Failed failed) {
  cancel();
  stop_ = {};
  ++pendingJobs;
  // A short job must not wait for long ones, however few the cores.
  QThreadPool* pool = QThreadPool::globalInstance();
  pool->setMaxThreadCount(std::max(pool->maxThreadCount(), 8));
  pool->start([work = std::move(work), failed = std::move(failed), stop = stop_.get_token(),
               application = QCoreApplication::instance()] {
    Delivery delivery;
    try {
      throwIfCancelled(stop);
      delivery = work(stop);
    } catch (const std::exception& error) {
      if (failed) delivery = [failed, message = toSentence(messageOf(error))] { failed(message); };
    }
    QMetaObject::invokeMethod(
        application,
        [delivery = std::move(delivery), stop] {
          --pendingJobs;
          if (delivery && !stop.stop_requested()) delivery();
        },
        Qt::QueuedConnection);
  });
}

}  // namespace cs
