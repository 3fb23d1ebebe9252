// The session's thread against the thread that commands it. These are also what TSan watches.

#include "core/workspace/workspace.h"

#include <gmock/gmock.h>

#include <future>
#include <mutex>
#include <random>

#include "core/analysis/model_summary.h"
#include "core/ir/constant.h"
#include "core/passes/optimize.h"
#include "tests/support/model_bytes.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"
#include "tests/support/values.h"

namespace cs::test {
namespace {

using testing::ElementsAre;

class Commanding : public testing::Test {
 protected:
  /// Returns once the listener has been told.
  void perform(Workspace::Command command, std::string title = {}) {
    std::promise<void> done;
    workspace.post({std::move(command), std::move(title), nullptr, [&] { done.set_value(); }});
    done.get_future().wait();
  }

  StatePtr newestState() {
    const std::scoped_lock lock(mutex);
    return state;
  }

  TempFolder folder;
  std::mutex mutex;
  StatePtr state;
  std::vector<std::string> failures;
  Workspace workspace{{},
                      {.changed =
                           [this](StatePtr next) {
                             const std::scoped_lock lock(mutex);
                             state = std::move(next);
                           },
                       .failed = [this](std::string text) { failures.push_back(std::move(text)); },
                       .busy = {},
                       .session = {}}};
};

TEST_F(Commanding, RunningOutOfMemoryNamesTheWorkAndEndsNothingElse) {
  const std::string path = folder.write("m.tflite", bytesOf(*makeLoop(9)));
  const auto exhaust = [](Session&) { throw std::bad_alloc(); };
  perform(exhaust, "Opening big.tflite");
  perform([&](Session& session) { session.open(path); });
  perform(exhaust);
  EXPECT_THAT(failures, ElementsAre("Opening big.tflite: out of memory", path + ": out of memory"));
}

TEST_F(Commanding, StatesCanBeReadWhileTheSessionMovesOn) {
  // The weights are read on first use, by whichever thread comes first.
  const std::string path = folder.write("m.tflite", bytesOf(*makeTransformer(2), 0));
  perform([&](Session& session) { session.open(path); });
  const Workspace::Command commands[] = {
      [](Session& session) { session.resume({}); },
      [](Session& session) { session.resume({Goal::Kind::StepOver}); },
      [](Session& session) { session.resume({Goal::Kind::StepBack}); },
      [](Session& session) { session.toggleBreakpoint({0, 20}); },
      [](Session& session) { session.setOptions({.threads = 2}); },
      [](Session& session) { session.reload(); },
      [](Session& session) {
        session.apply(simplify(session.facts().model(), session.stopToken()), "Simplify");
      }};
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 60; ++round) {
    workspace.post({commands[random() % std::size(commands)]});
    if (random() % 8 == 0) workspace.interrupt();
    const StatePtr seen = newestState();
    ASSERT_EQ(summarizeModel(*seen->facts()).inputs.size(), 2);
    const Graph& graph = seen->facts()->graph(0);
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      if (graph.tensors[id].data) decodeConstant(graph, id);
    }
    if (random() % 4 == 0) perform([](Session&) {});
  }
  perform([](Session& session) {
    session.setBreakpoints({});
    session.resume({});
    session.advance();
  });
  EXPECT_EQ(newestState()->run.phase, RunStatus::Phase::Finished);
}

TEST_F(Commanding, AnEndlessRunHearsCommands) {
  perform([](Session& session) {
    session.open(makeLoop(1));
    session.setInputValues({floats({}, {-1})});
    session.resume({});
  });
  EXPECT_EQ(newestState()->run.phase, RunStatus::Phase::Running);
  perform([](Session& session) { session.pause(); });
  EXPECT_EQ(newestState()->run.phase, RunStatus::Phase::Paused);
  perform([](Session& session) { session.resume({}); });
}

}  // namespace
}  // namespace cs::test
