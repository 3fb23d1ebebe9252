#include "app/commands/commands.h"
#include "app/commands/run_arguments.h"
#include "core/base/error.h"
#include "core/format/model_file.h"
#include "core/python/hooks.h"
#include "core/run/open_records.h"
#include "core/run/trial.h"

namespace cs {
namespace {

/// At once, since the script's own output has another buffer.
void say(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

/// Takes dalgona's flags and prints its lines.
class Analyze : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("analyze --input_model model.circle --analysis PrintRanges.py");
    arguments.required("--input_model", "MODEL", path_, "The model");
    arguments.required("--analysis", "F.py", script_, "The script with the hooks");
    arguments.optional("--input_data", "F.h5", data_,
                       "Records to run; without any, one of seeded random values");
    arguments.optional("--analysis_args", "TEXT", arguments_, "What StartAnalysis gets");
    run_.declare(arguments);
  }

  int run() override {
    Progress progress("Analyzing", Progress::Style::Lines);
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    TrialSetup setup = run_.setupFor(model, path_, progress);
    if (!data_.empty()) setup.records = recordsWithData(model);
    // As in dalgona. It also keeps the records on this thread, which has Python.
    setup.keepsState = true;
    const std::unique_ptr<Hooks> analysis = loadHooks(script_, arguments_);

    Trial trial(model, setup);
    Runner runner = trial.runner();
    const bool isGiven = trial.records().provenance() != Records::Provenance::Default;
    int64_t done = 0;
    trial.run([&](size_t, const InputRecord& record) {
      if (done == 0) printNotices(record.notices);
      if (isGiven) say(fmt::format("Running {}'th data", setup.record.value_or(done)));
      withContext(path_, [&] { runner.run(record.values, {analysis.get()}); });
      ++done;
      return nullptr;
    });
    say(isGiven ? fmt::format("Finished executing {}'th data", done)
                : "Finished executing a random input");
    run_.endHooks();
    withContext(script_, [&] { analysis->endAnalysis(); });
    return 0;
  }

 private:
  RecordsPtr recordsWithData(const ModelPtr& model) const {
    InputRequest request = run_.inputs().request();
    request.sources.push_back(parseInputSource(data_));
    return openRecords(model, run_.entryOf(*model, path_), request);
  }

  std::string path_;
  std::string script_;
  std::string data_;
  std::string arguments_;
  RunArguments run_{Order::DepthFirstLive};
};

}  // namespace

Subcommand analyzeCommand() {
  return {"analyze", "Run a Python script's hooks, with dalgona's flags",
          std::make_unique<Analyze>()};
}

}  // namespace cs
