#pragma once

#include <QObject>
#include <functional>
#include <memory>
#include <stop_token>

namespace cs {

/// Work on a pool thread, of which only the newest result reaches the GUI. The work must capture
/// values, never `this`. Declare the job last among its owner's members.
class LatestJob {
 public:
  using Failed = std::function<void(const QString& message)>;

  LatestJob() = default;
  ~LatestJob() { cancel(); }
  LatestJob(const LatestJob&) = delete;
  LatestJob& operator=(const LatestJob&) = delete;

  /// `work` takes a std::stop_token, and `done` its result, on the GUI thread.
  template <class Work, class Done>
  void start(Work work, Done done, Failed failed = {}) {
    launch(
        [work = std::move(work), done = std::move(done)](const std::stop_token& stop) -> Delivery {
          return [result = std::make_shared<decltype(work(stop))>(work(stop)), done] {
            done(std::move(*result));
          };
        },
        std::move(failed));
  }

  void cancel() { stop_.request_stop(); }

  /// Whether any job is at work, or has yet to deliver.
  static bool isAnyPending();

 private:
  using Delivery = std::function<void()>;

  void launch(std::function<Delivery(const std::stop_token&)> work, Failed failed);

  std::stop_source stop_;
};

}  // namespace cs
