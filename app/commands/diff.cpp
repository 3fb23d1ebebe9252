#include <fmt/core.h>

#include "app/commands/commands.h"
#include "core/diagnose/report/diff_report.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

class Diff : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("diff float.tflite int8.tflite");
    arguments.required("A", before_, "The model before");
    arguments.required("B", after_, "The model after");
    arguments.flag("--json", isJson_, "Print JSON");
  }

  int run() override {
    const ModelFacts before(std::make_shared<Model>(loadModel(before_)));
    const ModelFacts after(std::make_shared<Model>(loadModel(after_)));
    const ModelDiff diff = diffModels(before, after);
    fmt::print("{}", isJson_ ? diffAsJson(diff) : diffAsText(diff));
    return 0;
  }

 private:
  std::string before_;
  std::string after_;
  bool isJson_ = false;
};

}  // namespace

Subcommand diffCommand() {
  return {"diff", "List what differs between two models, without running them",
          std::make_unique<Diff>()};
}

}  // namespace cs
