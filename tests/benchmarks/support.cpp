#include "tests/benchmarks/support.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <QApplication>
#include <filesystem>

#include "core/base/error.h"
#include "tests/support/temp_folder.h"

namespace cs::test {

double peakMegabytesOf(std::vector<std::string> arguments) {
  const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  arguments.insert(arguments.begin(), build / "circlescope");
  std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  const bool succeeded =
      posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ) == 0 &&
      wait4(child, &status, 0, &usage) == child && status == 0;
  posix_spawn_file_actions_destroy(&actions);
  require(succeeded, "{} {} failed", arguments[0], arguments[1]);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void startQt() {
  if (QApplication::instance()) return;
  static const TempFolder settings;
  qputenv("XDG_CONFIG_HOME", settings.path().c_str());
  qputenv("QT_QPA_PLATFORM", "offscreen");
  static int count = 1;
  static std::string name = "benchmarks";
  static char* words = name.data();
  new QApplication(count, &words);
}

}  // namespace cs::test
