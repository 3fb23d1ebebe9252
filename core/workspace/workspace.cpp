#include "core/workspace/workspace.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <list>
#include <mutex>

#include "core/base/cancel.h"
#include "core/base/error.h"

namespace cs {

using namespace std::chrono_literals;

/// What the two threads share.
class Workspace::Worker {
 public:
  explicit Worker(Listener listener) : listener_(std::move(listener)) {}

  void run(const Session::ScriptingFactory& makeScripting) {
    {
      Session session(makeScripting,
                      {gated(listener_.session.printed), gated(listener_.session.selected),
                       gated(listener_.session.shown)});
      while (const std::optional<Job> job = takeJob(session)) perform(*job, session);
    }
    for (Helper& helper : helpers_) helper.progress->stop.request_stop();
    helpers_.clear();
    const std::scoped_lock lock(mutex_);
    hasEnded_ = true;
    changed_.notify_all();
  }

  void post(Job job) {
    const std::scoped_lock lock(mutex_);
    if (job.tag) std::erase_if(jobs_, [&](const Job& waiting) { return waiting.tag == job.tag; });
    jobs_.push_back(std::move(job));
    changed_.notify_all();
  }

  void interrupt() {
    std::unique_lock lock(mutex_);
    const std::stop_source stop = stop_;
    lock.unlock();
    stop.request_stop();
  }

  bool isIdle() {
    const std::scoped_lock lock(mutex_);
    return isWaiting_ && jobs_.empty() && helpersAtWork_ == 0;
  }

  /// Returns whether the thread is about to end.
  bool close() {
    {
      const std::scoped_lock lock(gate_, mutex_);
      isClosed_ = true;
      changed_.notify_all();
    }
    interrupt();
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, 2s, [&] { return hasEnded_; });
  }

 private:
  /// A thread that works on one inquiry.
  struct Helper {
    ProgressPtr progress;
    std::future<void> work;
  };

  template <class... Args>
  std::function<void(Args...)> gated(const std::function<void(Args...)>& function) {
    return [this, &function](Args... arguments) {
      const std::scoped_lock lock(gate_);
      if (!isClosed_ && function) function(std::move(arguments)...);
    };
  }

  std::optional<Job> takeJob(Session& session) {
    std::unique_lock lock(mutex_);
    isWaiting_ = !session.isRunning();
    changed_.wait(lock, [&] { return isClosed_ || !jobs_.empty() || session.isRunning(); });
    isWaiting_ = false;
    if (isClosed_) return std::nullopt;
    stop_ = {};
    session.setStopToken(stop_.get_token());
    if (jobs_.empty()) return Job{[](Session& running) { running.advance(40ms); }};
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  void perform(const Job& job, Session& session) {
    if (!job.title.empty()) gated(listener_.busy)(job.title);
    std::optional<std::string> failure;
    try {
      const std::stop_callback interruption(session.stopToken(), [&] {
        if (session.scripting()) session.scripting()->interrupt();
      });
      job.command(session);
      // So that a short step is not first shown as running, and commands do not starve a run.
      session.advance(5ms);
    } catch (const Cancelled&) {
      session.pause();
    } catch (const std::bad_alloc& error) {
      const std::string& subject = job.title.empty() ? session.state().path : job.title;
      failure = (subject.empty() ? "" : subject + ": ") + messageOf(error);
    } catch (const std::exception& error) {
      failure = messageOf(error);
    }
    for (Inquiry& inquiry : session.takeInquiries()) start(std::move(inquiry));
    gated(listener_.changed)(std::make_shared<SessionState>(session.state()));
    if (failure) gated(listener_.failed)(*failure);
    if (!job.title.empty()) gated(listener_.busy)({});
    gated(job.afterwards)();
  }

  void start(Inquiry inquiry) {
    if (inquiry.runsPython) {
      return post({[inquiry](Session& session) {
                     const std::stop_callback cancelling(
                         session.stopToken(), [&] { inquiry.progress->stop.request_stop(); });
                     inquiry.work()(session);
                   },
                   inquiry.title});
    }
    std::erase_if(helpers_, [](const Helper& helper) {
      return helper.work.wait_for(0s) == std::future_status::ready;
    });
    ++helpersAtWork_;
    helpers_.push_back(
        {inquiry.progress, std::async(std::launch::async, [this, work = std::move(inquiry.work)] {
           post({work()});
           --helpersAtWork_;
         })});
  }

  Listener listener_;
  /// Held while the listener is called.
  std::mutex gate_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::stop_source stop_;
  /// The session's thread alone uses the list.
  std::list<Helper> helpers_;
  std::atomic<int> helpersAtWork_ = 0;
  bool isWaiting_ = false;
  bool isClosed_ = false;
  bool hasEnded_ = false;
};

Workspace::Workspace(const Session::ScriptingFactory& makeScripting, Listener listener)
    : worker_(std::make_shared<Worker>(std::move(listener))),
      thread_([worker = worker_, makeScripting] { worker->run(makeScripting); }) {}

Workspace::~Workspace() {
  if (worker_->close()) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

void Workspace::post(Job job) { worker_->post(std::move(job)); }
void Workspace::interrupt() { worker_->interrupt(); }
bool Workspace::isIdle() const { return worker_->isIdle(); }

}  // namespace cs
