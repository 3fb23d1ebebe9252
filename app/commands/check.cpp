#include "app/commands/commands.h"
#include "app/commands/input_options.h"
#include "app/commands/json.h"
#include "app/commands/progress.h"
#include "app/commands/rounding_option.h"
#include "app/commands/target_option.h"
#include "core/diagnose/check/model_check.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

std::string_view severityOf(const Problem& problem) {
  return problem.isFault ? "fault" : "warning";
}

void printAsJson(const CheckResult& result) {
  Json findings = Json::array();
  for (const Problem& problem : result.problems) {
    findings.push_back({{"kind", nameOf(problem.kind)},
                        {"severity", severityOf(problem)},
                        {"subgraph", problem.node ? Json(problem.node->graph) : Json()},
                        {"operator", problem.node ? Json(problem.node->node) : Json()},
                        {"message", problem.message}});
  }
  printJson({{"findings", findings}});
}

void print(const CheckResult& result) {
  for (const Problem& problem : result.problems)
    fmt::print("{} [{}] {}\n", severityOf(problem), nameOf(problem.kind), problem.message);
  if (!result.hasFault()) fmt::print("No fault found.\n");
}

class Check : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("check model.tflite --input cat.jpg");
    arguments.required("MODEL", path_, "The model");
    declareInputOptions(arguments, request_.inputs, record_);
    arguments.optional("--signature", "KEY", request_.signature,
                       "Run this signature instead of subgraph 0");
    rounding_.declare(arguments);
    target_.declare(arguments, "Make what this runtime cannot run a fault");
    arguments.flag("--json", isJson_, "Print JSON");
  }

  int run() override {
    Progress progress("Checking");
    const ModelFacts facts(std::make_shared<Model>(loadModel(path_)));
    if (record_ >= 0) request_.record = record_;
    request_.options.rounding = rounding_.value();
    request_.target = target_.value();
    request_.progress = progress.reporter();
    const CheckResult result = checkModel(facts, request_);
    progress.finish();
    printNotices(result.notices);
    isJson_ ? printAsJson(result) : print(result);
    return result.hasFault() ? kFoundFault : 0;
  }

 private:
  std::string path_;
  CheckRequest request_;
  RoundingOption rounding_;
  TargetOption target_;
  int64_t record_ = -1;
  bool isJson_ = false;
};

}  // namespace

Subcommand checkCommand() {
  return {"check", "Look for faults in a model and in a run of it", std::make_unique<Check>()};
}

}  // namespace cs
