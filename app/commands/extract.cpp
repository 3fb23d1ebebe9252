#include "app/commands/commands.h"
#include "app/commands/model_output.h"
#include "app/commands/run_arguments.h"
#include "core/base/text.h"
#include "core/diagnose/match/corrections.h"
#include "core/diagnose/report/culprit_export.h"
#include "core/format/model_file.h"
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
    run_.declare(arguments);
  }

  FileUses files() const override {
    return run_.addedTo(
        {.model = path_, .outputs = {{out_, {".circle", ".tflite"}}, {cutFiles(out_).back()}}});
  }

  int run() override {
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    const Cut cut = withContext(path_, [&] {
      const ModelFacts facts(model);
      const NodeRef last = operatorIn(facts, to_);
      return cutOut(facts, last.graph, operatorsBetween(facts, operatorIn(facts, from_), last),
                    facts.node(last).outputs);
    });
    const std::optional<std::vector<Value>> values = inputValues(model, cut);
    output_.save(cut.model, out_);
    fmt::print("{} in {}\n", plural(std::ssize(cut.model.graphs[0].nodes), "operator"), out_);
    if (values)
      fmt::print("{} in {}\n", plural(std::ssize(*values), "input"),
                 saveCutInputs(cut, *values, out_));
    return 0;
  }

 private:
  /// A model that does not run is a common reason to cut one, so only given inputs must get
  /// through.
  std::optional<std::vector<Value>> inputValues(const ModelPtr& model, const Cut& cut) {
    if (cut.inputs.empty()) return std::nullopt;
    Progress progress("Running", run_.progressStyle());
    const TrialSetup setup = run_.setupFor(model, path_, progress);
    std::optional<std::vector<Value>> values;
    std::vector<std::string> notices;
    try {
      CapturedValues captured = runUntilKnown(model, cut.inputs, setup, path_);
      values = std::move(captured.values);
      notices = std::move(captured.notices);
    } catch (const Error& error) {
      if (setup.records->provenance() != Records::Provenance::Default) throw;
      notices = {fmt::format("no input values are written: {}", error.what())};
    }
    run_.endHooks();
    progress.finish();
    printNotices(notices);
    return values;
  }

  /// An index counts in the subgraph that is run.
  NodeRef operatorIn(const ModelFacts& facts, const std::string& indexOrName) const {
    if (run_.signature().empty()) return findOperator(facts.model(), indexOrName);
    const int32_t graph = entryPoint(facts.model(), run_.signature()).graph;
    return {graph, facts.topology(graph).producer(findResult(facts.graph(graph), indexOrName))};
  }

  std::string path_;
  std::string from_;
  std::string to_;
  std::string out_;
  ModelOutput output_;
  RunArguments run_;
};

}  // namespace

Subcommand extractCommand() {
  return {"extract", "Cut operators out as a model that runs", std::make_unique<Extract>()};
}

}  // namespace cs
