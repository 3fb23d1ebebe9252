// Every kind of file that core writes, when the writing stops halfway.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "core/base/atomic_file.h"
#include "core/data/npy.h"
#include "core/data/tensor_export.h"
#include "core/format/model_file.h"
#include "core/workspace/workspace_file.h"
#include "tests/support/model_bytes.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"
#include "tests/support/values.h"

namespace cs::test {
namespace {

using testing::HasSubstr;
namespace fs = std::filesystem;

/// Past 100 bytes of a file, the system sends SIGXFSZ. If that is ignored, the write fails.
class SmallDisk {
 public:
  explicit SmallDisk(sighandler_t handler) : handler_(std::signal(SIGXFSZ, handler)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit small{100, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  ~SmallDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;

 private:
  sighandler_t handler_;
  rlimit before_{};
};

TEST(SavingDeathTest, AFullDiskOrAKillLeavesTheOldFile) {
  const TempFolder models;
  Session session;
  session.open(models.write("m.tflite", bytesOf(*makeLoop(9))));
  const auto exportRamp = [](const std::string& path) { exportValue(path, ramp({100})); };
  const std::pair<const char*, std::function<void(const std::string&)>> writers[] = {
      {"a.circle", [&](const std::string& path) { saveModel(session.facts().model(), path); }},
      {"a.circlescope",
       [&](const std::string& path) { writeWorkspaceFile(session.state(), path); }},
      {"a.npz", [](const std::string& path) { writeNpz(path, {{"x", ramp({100})}}); }},
      {"a.npy", exportRamp},
      {"a.csv", exportRamp},
      {"a.bin", exportRamp},
      {"a.txt", [](const std::string& path) { writeFile(path, std::string(200, 'x')); }}};
  for (const auto& writer : writers) {
    const TempFolder folder;
    const std::string path = folder.write(writer.first, "old");
    const auto saveOnSmallDisk = [&](sighandler_t handler) {
      const SmallDisk disk(handler);
      writer.second(path);
    };
    EXPECT_EQ(errorOf([&] { saveOnSmallDisk(SIG_IGN); }),
              path + ": cannot be written: File too large");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
    EXPECT_EXIT(saveOnSmallDisk([](int) { std::raise(SIGKILL); }), testing::KilledBySignal(SIGKILL),
                "");
    EXPECT_EQ(contentOf(path), "old");
  }
}

TEST(AnOpenModel, OutlastsWhatHappensToItsFile) {
  const std::pair<const char*, std::function<void(const std::string&)>> changes[] = {
      {"truncated", [](const std::string& path) { fs::resize_file(path, 20); }},
      {"replaced", [](const std::string& path) { writeFile(path, "something else"); }},
      {"removed", [](const std::string& path) { fs::remove(path); }}};
  for (const auto& [change, apply] : changes) {
    for (const bool isReadOnFirstUse : {false, true}) {
      SCOPED_TRACE(change);
      const TempFolder folder;
      const std::string path =
          folder.write("m.tflite", bytesOf(*makeFloatChain(), isReadOnFirstUse ? 0 : 1000));
      Session session;
      session.open(path);
      apply(path);
      EXPECT_THAT(errorOf([&] { session.reload(); }), HasSubstr("m.tflite: "));
      const auto run = [&] {
        return runModel(session.facts().sharedModel(), {floats({2}, {4, 1})});
      };
      if (isReadOnFirstUse && change == std::string("truncated")) {
        EXPECT_THAT(errorOf([&] { run(); }),
                    HasSubstr("has changed since it was opened; reload it"));
      } else {
        EXPECT_EQ(numbersOf(run()[0]), (Numbers{-35000, -70000}));
      }
    }
  }
}

}  // namespace
}  // namespace cs::test
