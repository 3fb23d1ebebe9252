#include "core/python/hooks.h"

#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "core/base/cancel.h"
#include "tests/support/run_model.h"
#include "tests/support/temp_folder.h"

// What the window needs of hooks. tests/cli has their arguments.

namespace cs::test {
namespace {

using testing::HasSubstr;

class HooksTest : public testing::Test {
 protected:
  std::unique_ptr<Hooks> load(const std::string& source, OutputSink output,
                              const std::stop_token& stop = {}) {
    return loadHooks(folder_.write("Probe.py", source), {}, std::move(output), stop);
  }

  static OutputSink into(std::string& text) {
    return [&text](const std::string& more) { text += more; };
  }

 private:
  TempFolder folder_;
};

constexpr const char* kPrints = R"(
import sys
class Probe:
    def EndAnalysis(self):
        print("out", end=" ")
        print("err", file=sys.stderr)
)";

TEST_F(HooksTest, SendsBothStreamsToTheSinkFromAnyThread) {
  std::string text;
  std::unique_ptr<Hooks> hooks;
  std::thread([&] { hooks = load(kPrints, into(text)); }).join();
  std::thread([&] { hooks->endAnalysis(); }).join();
  hooks->endAnalysis();
  EXPECT_EQ(text, "out err\nout err\n");
}

TEST_F(HooksTest, KeepsItsSinkWhenAnotherScriptFailsToLoad) {
  std::string text;
  std::string other;
  const auto hooks = load(kPrints, into(text));
  EXPECT_THAT(errorOf([&] { load("print('other')\n1 / 0", into(other)); }),
              HasSubstr("ZeroDivisionError"));
  hooks->endAnalysis();
  EXPECT_EQ(text, "out err\n");
  EXPECT_EQ(other, "other\n");
}

TEST_F(HooksTest, AStreamThatOutlivesItsScriptWritesToTheNextOne) {
  std::string first;
  std::string second;
  load("import sys\nsys.kept = sys.stdout\nclass Probe: pass", into(first));
  load("import sys\nsys.kept.write('late')\nclass Probe: pass", into(second));
  EXPECT_EQ(first, "");
  EXPECT_EQ(second, "late");
}

TEST_F(HooksTest, AttachingAgainPicksUpEditsAndCanPickle) {
  std::string text;
  for (const std::string version : {"1", "2"}) {
    load("import pickle\nclass Probe: pass\npickle.dumps(Probe())\nprint(" + version + ")",
         into(text));
  }
  EXPECT_EQ(text, "1\n2\n");
}

TEST_F(HooksTest, KeepsThreadStateBetweenHooksOnAnyThread) {
  std::string text;
  const auto hooks = load(R"(
import threading
class Probe:
    local = threading.local()
    def EndAnalysis(self):
        self.local.calls = getattr(self.local, "calls", 0) + 1
        print(self.local.calls)
)",
                          into(text));
  std::thread([&] {
    hooks->endAnalysis();
    hooks->endAnalysis();
  }).join();
  EXPECT_EQ(text, "1\n2\n");
}

TEST_F(HooksTest, InterruptEndsAnEndlessHookAndLeavesTheScriptUsable) {
  std::promise<void> entered;
  const auto hooks = load(R"(
import sys
class Probe:
    calls = 0
    def EndAnalysis(self):
        self.calls += 1
        if self.calls == 1:
            sys.stdout.write("entered")
            while True: pass
)",
                          [&](const std::string&) { entered.set_value(); });
  std::string error;
  std::thread worker([&] { error = errorOf([&] { hooks->endAnalysis(); }); });
  entered.get_future().wait();
  hooks->interrupt();
  worker.join();
  EXPECT_THAT(error, HasSubstr("KeyboardInterrupt"));

  hooks->interrupt();
  EXPECT_EQ(errorOf([&] { hooks->endAnalysis(); }), "");
}

TEST_F(HooksTest, StoppingCancelsAScriptThatNeverFinishesLoading) {
  std::stop_source stop;
  const auto requestStop = [&](const std::string&) { stop.request_stop(); };
  EXPECT_THROW(load("print()\nwhile True: pass", requestStop, stop.get_token()), Cancelled);
  EXPECT_THROW(load("while True: pass", {}, stop.get_token()), Cancelled);
}

}  // namespace
}  // namespace cs::test
