#include "core/workspace/inquiring.h"

#include <utility>

#include "core/base/cancel.h"
#include "core/base/error.h"

namespace cs {

void withdraw(ProgressPtr& progress) {
  if (progress) std::exchange(progress, nullptr)->stop.request_stop();
}

void renew(ProgressPtr& progress) {
  withdraw(progress);
  progress = std::make_shared<InquiryProgress>();
}

TrialSetup watched(TrialSetup setup, const ProgressPtr& progress) {
  setup.stop = progress->stop.get_token();
  setup.progress = [progress](int64_t done, int64_t total) {
    progress->total = total;
    progress->done = done;
  };
  return setup;
}

Inquiry makeInquiry(std::string title, bool runsPython, const Mailbox& box,
                    std::function<std::function<void()>()> work) {
  const ProgressPtr progress = *box.awaited;
  const auto guarded = [box, progress, work = std::move(work)]() -> Inquiry::Delivery {
    std::function<void()> store;
    try {
      throwIfCancelled(progress->stop.get_token());
      store = work();
    } catch (const std::exception& error) {
      store = [box, message = messageOf(error)] { box.fail(message); };
    }
    return [box, progress, store](Session&) {
      if (*box.awaited != progress) return;
      *box.awaited = nullptr;
      progress->stop.stop_requested() ? box.fail(std::nullopt) : store();
    };
  };
  return {std::move(title), runsPython, progress, guarded};
}

}  // namespace cs
