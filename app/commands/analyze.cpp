#include "app/commands/commands.h"
#include "app/commands/progress.h"
#include "core/base/error.h"
#include "core/format/model_file.h"
#include "core/inputs/inputs.h"
#include "core/python/hooks.h"
#include "core/run/interpreter.h"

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
  }

  int run() override {
    Progress progress("Analyzing", Progress::Style::Lines);
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    InputRequest request;
    if (!data_.empty()) request.sources = {data_};
    const InputSet inputs(model, withContext(path_, [&] { return entryPoint(*model); }), request);
    const std::unique_ptr<Hooks> hooks = loadHooks(script_, arguments_);

    Program program(model, {.order = Order::DepthFirstLive});
    // One for all records, since in dalgona the state carries over.
    Interpreter interpreter(program);
    interpreter.setObservers({hooks.get()});
    for (int64_t index = 0; index < inputs.size(); ++index) {
      const InputRecord record = inputs.read(index);
      if (index == 0) printNotices(record.notices);
      if (!data_.empty()) say(fmt::format("Running {}'th data", index));
      withContext(path_, [&] { interpreter.run(0, record.values); });
      progress.advance(index + 1, inputs.size());
    }
    say(data_.empty() ? "Finished executing a random input"
                      : fmt::format("Finished executing {}'th data", inputs.size()));
    withContext(script_, [&] { hooks->endAnalysis(); });
    return 0;
  }

 private:
  std::string path_;
  std::string script_;
  std::string data_;
  std::string arguments_;
};

}  // namespace

Subcommand analyzeCommand() {
  return {"analyze", "Run a Python script's hooks, with dalgona's flags",
          std::make_unique<Analyze>()};
}

}  // namespace cs
