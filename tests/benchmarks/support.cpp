#include "tests/benchmarks/support.h"

#include <QApplication>
#include <QLoggingCategory>
#include <QProcess>
#include <filesystem>

#include "core/base/error.h"
#include "tests/support/temp_folder.h"

namespace cs::test {

double peakMegabytesOf(const std::vector<std::string>& arguments) {
  const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  // Through GNU time, since a child of ours would inherit our own peak.
  QStringList words{"--format=%M", (build / "circlescope").c_str()};
  for (const std::string& argument : arguments) words.append(argument.c_str());
  QProcess process;
  process.start("time", words);
  require(process.waitForFinished(-1) && process.exitCode() == 0, "circlescope {} failed",
          arguments[0]);
  return process.readAllStandardError().trimmed().split('\n').last().toDouble() * 1024 / 1e6;
}

void startQt() {
  if (QApplication::instance()) return;
  static const TempFolder settings;
  qputenv("XDG_CONFIG_HOME", settings.path().c_str());
  qputenv("QT_QPA_PLATFORM", "offscreen");
  QLoggingCategory::setFilterRules("*.warning=false");
  static int count = 1;
  static std::string name = "benchmarks";
  static char* words = name.data();
  new QApplication(count, &words);
}

}  // namespace cs::test
