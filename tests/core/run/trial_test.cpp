#include "core/run/trial.h"

#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "core/base/cancel.h"
#include "core/run/output_stack.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"

namespace cs::test {
namespace {

using testing::ElementsAre;

constexpr int kRecords = 40;

/// Record n holds the number n.
RecordsPtr counting(int count = kRecords, bool isSequence = false) {
  std::vector<InputRecord> records;
  for (int i = 0; i < count; ++i)
    records.push_back({.values = {floats({1, 1}, {static_cast<float>(i)})}});
  return recordsInMemory(std::move(records), isSequence);
}

int numberOf(const InputRecord& record) { return static_cast<int>(numbersOf(record.values[0])[0]); }

/// The model adds each input to a variable that starts at 100.
Numbers sums(const TrialSetup& setup) {
  Trial trial(makeAccumulator(), setup);
  std::vector<Runner> runners = trial.runners();
  Numbers sums;
  trial.run([&](size_t lane, const InputRecord& record) {
    return
        [&sums, sum = numbersOf(runners[lane].run(record.values)[1])[0]] { sums.push_back(sum); };
  });
  return sums;
}

TEST(Trial, ConcludesInOrderFromFreshStates) {
  Numbers expected(kRecords);
  std::iota(expected.begin(), expected.end(), 100);
  for (const int lanes : {1, 4}) EXPECT_EQ(sums({.records = counting(), .lanes = lanes}), expected);
  EXPECT_THAT(sums({.records = counting(), .record = 7}), ElementsAre(107));
}

TEST(Trial, KeepsStateForASequenceOrWhenAsked) {
  EXPECT_THAT(sums({.records = counting(4, true), .lanes = 4}), ElementsAre(100, 101, 103, 106));
  EXPECT_THAT(sums({.records = counting(4), .keepsState = true, .lanes = 4}),
              ElementsAre(100, 101, 103, 106));
}

TEST(Trial, RunsRecordsAtOnceButOnlyAFewAhead) {
  Trial trial(makeAccumulator(), {.records = counting(200), .lanes = 3});
  std::atomic<int> begun = 0;
  int concluded = 0;
  trial.run([&](size_t, const InputRecord& record) {
    ++begun;
    // Record 1 ends only after later ones have begun.
    while (numberOf(record) == 1 && begun < 4) std::this_thread::yield();
    return [&, number = numberOf(record)] {
      EXPECT_EQ(number, concluded++);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      EXPECT_LE(begun - concluded, 3 * 32);
    };
  });
  EXPECT_EQ(concluded, 200);
}

TEST(Trial, KeepsHooksAndProgressOnTheCallersThread) {
  struct ThreadWatcher : Observer {
    void afterOperator(const OperatorEvent&) override { seen.insert(std::this_thread::get_id()); }
    std::set<std::thread::id> seen;
  } hooks;
  int64_t reports = 0;
  const auto progress = [&](int64_t done, int64_t total) {
    hooks.seen.insert(std::this_thread::get_id());
    EXPECT_EQ(done, reports++ % kRecords + 1);
    EXPECT_EQ(total, kRecords);
  };
  sums({.records = counting(), .hooks = &hooks, .lanes = 4});
  EXPECT_THAT(hooks.seen, ElementsAre(std::this_thread::get_id()));
  sums({.records = counting(), .lanes = 4, .progress = progress});
  EXPECT_THAT(hooks.seen, ElementsAre(std::this_thread::get_id()));
  EXPECT_EQ(reports, kRecords);
}

TEST(Trial, ThrowsTheEarliestErrorAfterTheRecordsBeforeIt) {
  Trial trial(makeAccumulator(), {.records = counting(), .lanes = 4});
  int concluded = 0;
  const auto work = [&](size_t, const InputRecord& record) {
    require(numberOf(record) < 5, "{} fails", record.name);
    return [&] { ++concluded; };
  };
  EXPECT_EQ(errorOf([&] { trial.run(work); }), "record 5 fails");
  EXPECT_EQ(concluded, 5);
}

TEST(Trial, StopsWhenCancelledOrEnded) {
  for (const int lanes : {1, 4}) {
    std::stop_source stop;
    int64_t last = 0;
    const auto progress = [&](int64_t done, int64_t) {
      last = done;
      if (done == 3) stop.request_stop();
    };
    const TrialSetup setup{
        .records = counting(), .lanes = lanes, .stop = stop.get_token(), .progress = progress};
    EXPECT_THROW(sums(setup), Cancelled);
    EXPECT_EQ(last, 3);

    Trial trial(makeAccumulator(), {.records = counting(), .lanes = lanes});
    trial.run([&](size_t, const InputRecord& record) {
      return [&, number = numberOf(record)] {
        last = number;
        if (number == 9) trial.endEarly();
      };
    });
    EXPECT_EQ(last, 9);
  }
}

TEST(OutputStack, SplitsOnlyTheOutputWhoseShapeVaries) {
  OutputStack stack(3, OutputStack::Keeps::Values);
  stack.add({{"same", list({1})}, {"varied", list({4})}, {"text", strings({1}, {"a"})}});
  stack.add({{"same", list({2})}, {"varied", list({5, 6})}, {"text", strings({1}, {"b"})}});
  stack.add({{"same", list({3})}, {"varied", list({7})}, {"text", strings({1}, {"c"})}});
  const std::vector<NamedValue> expected = {{"same", ints({3, 1}, {1, 2, 3})},
                                            {"varied/0", list({4})},
                                            {"varied/1", list({5, 6})},
                                            {"varied/2", list({7})},
                                            {"text", strings({3, 1}, {"a", "b", "c"})}};
  EXPECT_TRUE(std::ranges::equal(stack.values(), expected, [](const auto& a, const auto& b) {
    return a.name == b.name && identical(a.value, b.value);
  }));
}

}  // namespace
}  // namespace cs::test
