#include "core/firmware/profile_log.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

/// A log need not be UTF-8.
struct Patterns {
  const RE2 controls{R"(\x1B\[[0-9;?]*[A-Za-z])", RE2::Latin1};
  const RE2 took{R"(([\w.-]+) took (\d+) ticks(?: \((-?\d+) ms\))?)", RE2::Latin1};
  const RE2 csvEvent{R"((?:^|[\s:>\]])(\d+),([A-Za-z][\w.-]*),(\d+)\s*$)", RE2::Latin1};
  const RE2 subgraph{R"(Subgraph \(index: (\d+))", RE2::Latin1};
  const RE2 heading{R"(={5} ([\w ]+) ={5})", RE2::Latin1};
  /// The type, two or three times that end with the mean, two shares, the memory, the calls and
  /// the name; between tabs, blanks or commas.
  const RE2 row{R"(([^\s,]+)(?:[\s,]+[\d.e+-]+){1,2}[\s,]+([\d.e+-]+)(?:[\s,]+\S+%){2})"
                R"([\s,]+[\d.e+-]+[\s,]+(\d+)[\s,]+(.*?)\s*$)",
                RE2::Latin1};
  const RE2 nodeName{R"((\[.*\])(?::(\d{1,9}))?)", RE2::Latin1};
};

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

class ProfileReader {
 public:
  ProfileLog read(std::string text) {
    // A reset leaves a few zero bytes on the line. UTF-16 has many, and is refused.
    if (std::ranges::count(text, '\0') < std::ssize(text) / 4) std::erase(text, '\0');
    RE2::GlobalReplace(&text, patterns_.controls, "");
    for (const std::string_view line : linesOf(text)) {
      ++lineNumber_;
      readMicroLine(std::string(line));
      readBenchmarkLine(std::string(line));
    }
    // Firmware that prints both forms prints each event twice.
    if (log_.events.empty()) log_.events = std::move(csvEvents_);
    require(log_.events.empty() || log_.rows.empty(),
            "it holds profiles of both TFLite Micro and benchmark_model; keep one of them");
    if (log_.events.empty() && log_.rows.empty()) fail("{}", whyEmpty(text));
    return std::move(log_);
  }

 private:
  static std::string_view whyEmpty(std::string_view text) {
    if (has(text, "Total ticks across all events"))
      return "it has only totals for each type of operator; call the profiler's Log or LogCsv";
    if (has(text, "Inference timings in us"))
      return "it has no times of operators; run benchmark_model with --enable_op_profiling=true";
    return "it has no times of operators, as TFLite Micro's MicroProfiler::Log or LogCsv and "
           "TFLite's benchmark_model --enable_op_profiling=true print them";
  }

  void readMicroLine(const std::string& line) {
    MicroEvent event{.line = lineNumber_};
    std::string milliseconds;
    int64_t number = 0;
    if (RE2::PartialMatch(line, patterns_.took, &event.tag, &event.ticks, &milliseconds)) {
      if (!milliseconds.empty()) event.milliseconds = std::strtod(milliseconds.c_str(), nullptr);
      log_.events.push_back(std::move(event));
    } else if (RE2::PartialMatch(line, patterns_.csvEvent, &number, &event.tag, &event.ticks)) {
      event.number = number;
      csvEvents_.push_back(std::move(event));
    }
  }

  void readBenchmarkLine(const std::string& line) {
    std::string heading;
    if (isInRunOrder_ && readRow(line)) return;
    if (has(line, "Profiling Info for")) {
      isInitialization_ = has(line, "Initialization");
      isDelegateInternal_ = false;
      graph_ = 0;
      if (!isInitialization_) {
        log_.rows.clear();
        ++log_.benchmarks;
      }
    } else if (has(line, "Delegate internal")) {
      isDelegateInternal_ = true;
    } else if (RE2::PartialMatch(line, patterns_.heading, &heading)) {
      isInRunOrder_ = heading == "Run Order" && !isInitialization_ && !isDelegateInternal_;
    } else {
      RE2::PartialMatch(line, patterns_.subgraph, &graph_);
    }
  }

  bool readRow(const std::string& line) {
    BenchmarkRow row{.line = lineNumber_, .graph = graph_};
    double milliseconds = 0;
    double calls = 0;
    std::string name;
    if (!RE2::PartialMatch(line, patterns_.row, &row.type, &milliseconds, &calls, &name))
      return false;
    row.seconds = milliseconds * calls / 1000;
    std::string node;
    if (RE2::FullMatch(name, patterns_.nodeName, &row.outputs, &node) && !node.empty())
      row.node = std::stoi(node);
    log_.rows.push_back(std::move(row));
    return true;
  }

  Patterns patterns_;
  ProfileLog log_;
  std::vector<MicroEvent> csvEvents_;
  int64_t lineNumber_ = 0;
  int32_t graph_ = 0;
  bool isInitialization_ = false;
  bool isDelegateInternal_ = false;
  bool isInRunOrder_ = false;
};

}  // namespace

ProfileLog parseProfileLog(std::string text) { return ProfileReader().read(std::move(text)); }

}  // namespace cs
