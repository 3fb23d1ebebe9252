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

void printAsJson(const Model& model, const CheckResult& result) {
  Json findings = Json::array();
  for (const Finding& finding : result.findings) {
    Json figures = Json::object();
    for (const auto& [name, value] : finding.figures) figures[std::string(name)] = value;
    findings.push_back({{"kind", nameOf(finding.kind)},
                        {"severity", nameOf(finding.severity)},
                        {"subgraph", finding.node ? Json(finding.node->graph) : Json()},
                        {"operator", finding.node ? Json(finding.node->node) : Json()},
                        {"tensor", finding.tensor == kNoTensor ? Json() : Json(finding.tensor)},
                        {"figures", figures},
                        {"message", finding.message(model)}});
  }
  printJson({{"findings", findings}});
}

void print(const Model& model, const CheckResult& result) {
  for (const Finding& finding : result.findings)
    fmt::print("{} [{}] {}\n", nameOf(finding.severity), nameOf(finding.kind),
               finding.message(model));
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
    isJson_ ? printAsJson(facts.model(), result) : print(facts.model(), result);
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
