#include "app/commands/commands.h"
#include "app/commands/input_options.h"
#include "app/commands/model_output.h"
#include "core/base/text.h"
#include "core/diagnose/report/culprit_export.h"
#include "core/format/dispatch_options.h"
#include "core/format/model_file.h"
#include "core/inputs/inputs.h"
#include "core/passes/extraction.h"

namespace cs {
namespace {

class Extract : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("extract model.tflite --from 3 --to 7 -o part.tflite");
    arguments.required("MODEL", path_, "The model");
    arguments.required("--from", "OPERATOR", from_,
                       "The first operator: its index, or the name of its output");
    arguments.required("--to", "OPERATOR", to_,
                       "The last operator, whose results become the outputs");
    arguments.required("-o,--output", "OUT", out_,
                       "Where to write the model; its input values go beside it");
    output_.declare(arguments);
    declareInputOptions(arguments, inputs_, record_);
  }

  FileUses files() const override {
    return {.model = path_,
            .inputs = inputs_.sources,
            .outputs = {{out_, {".circle", ".tflite"}}, {cutFiles(out_).back()}}};
  }

  int run() override {
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    const Cut cut = withContext(path_, [&] {
      const ModelFacts facts(model);
      const NodeRef last = findOperator(*model, to_);
      return cutOut(facts, 0, operatorsBetween(facts, findOperator(*model, from_), last),
                    facts.node(last).outputs);
    });
    const std::optional<std::vector<Value>> values = inputValues(model, cut);
    output_.save(withDispatchMetadata(cut.model, *model), out_);
    fmt::print("{} in {}\n", plural(std::ssize(cut.model.graphs[0].nodes), "operator"), out_);
    if (values)
      fmt::print("{} in {}\n", plural(std::ssize(*values), "input"),
                 saveCutInputs(cut, *values, out_));
    return 0;
  }

 private:
  /// A model that does not run is a common reason to cut one, so only given inputs must get
  /// through.
  std::optional<std::vector<Value>> inputValues(const ModelPtr& model, const Cut& cut) const {
    if (cut.inputs.empty()) return std::nullopt;
    try {
      const InputRecord record = InputSet(model, entryPoint(*model), inputs_).read(record_);
      printNotices(record.notices);
      return withContext(path_, [&] { return runUntilKnown(model, 0, record.values, cut.inputs); });
    } catch (const Error& error) {
      if (!inputs_.sources.empty()) throw;
      printNotices({fmt::format("no input values are written: {}", error.what())});
      return std::nullopt;
    }
  }

  std::string path_;
  std::string from_;
  std::string to_;
  std::string out_;
  ModelOutput output_;
  InputRequest inputs_;
  int64_t record_ = 0;
};

}  // namespace

Subcommand extractCommand() {
  return {"extract", "Cut operators out as a model that runs", std::make_unique<Extract>()};
}

}  // namespace cs
