#include <fmt/core.h>

#include "app/commands/commands.h"
#include "app/commands/device_options.h"
#include "app/commands/progress.h"
#include "app/commands/run_arguments.h"
#include "app/commands/target_option.h"
#include "core/diagnose/report/check_report.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

void print(const Model& model, const CheckResult& result) {
  for (const Finding& finding : result.findings)
    fmt::print("{} [{}] {}\n", nameOf(finding.severity), nameOf(finding.kind),
               finding.message(model));
  fmt::print("{}\n", checkSummary(model, result));
}

class Check : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("check model.tflite --input cat.jpg");
    arguments.required("MODEL", path_, "The model");
    run_.declare(arguments);
    target_.declare(arguments, "Make what this runtime cannot run a fault");
    device_.declare(arguments);
    arguments.flag("--json", isJson_, "Print JSON");
  }

  int run() override {
    const Device device = device_.valueFor(target_.value());
    Progress progress("Checking", run_.progressStyle());
    const ModelFacts facts(std::make_shared<Model>(loadModel(path_)));
    // Inputs cannot be fitted to an invalid model, which is not run anyway.
    const TrialSetup setup = facts.problems().empty()
                                 ? run_.setupFor(facts.sharedModel(), path_, progress, isJson_)
                                 : TrialSetup();
    const CheckResult result = checkModel(facts, setup, target_.value(), device);
    run_.endHooks();
    progress.finish();
    printNotices(result.notices);
    isJson_ ? fmt::print("{}", checkAsJson(facts.model(), result)) : print(facts.model(), result);
    return run_.statusAfter(result.hasFault() ? kFoundFault : 0);
  }

 private:
  std::string path_;
  RunArguments run_;
  TargetOption target_;
  DeviceOptions device_;
  bool isJson_ = false;
};

}  // namespace

Subcommand checkCommand() {
  return {"check", "Look for faults in a model and in a run of it", std::make_unique<Check>()};
}

}  // namespace cs
