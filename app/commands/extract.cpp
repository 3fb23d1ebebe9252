#include <sstream>

#include "app/commands/commands.h"
#include "app/commands/model_output.h"
#include "app/commands/run_arguments.h"
#include "core/base/sort_unique.h"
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
    arguments.example("extract model.tflite --operators 1-3,7 -o part.tflite");
    arguments.required("MODEL", path_, "The model");
    arguments.optional("--from", "OPERATOR", from_,
                       "The first operator: its index, or the name of its output");
    arguments.optional("--to", "OPERATOR", to_,
                       "The last operator, whose results become the outputs");
    arguments.repeatable("--operators", "LIST", lists_,
                         "Instead, just these: indices, ranges and names, as in 0,3-7,head/add");
    arguments.index("--subgraph", subgraph_,
                    "The subgraph that they are in. Alone, like --signature, it takes all of it");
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
    const bool hasEnds = !from_.empty() || !to_.empty();
    const bool isWhole = subgraph_ >= 0 || !run_.signature().empty();
    if (hasEnds ? from_.empty() || to_.empty() || !lists_.empty() : lists_.empty() && !isWhole)
      throw WrongUsage("extract takes --from with --to, or --operators, --subgraph or --signature");
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    const Cut cut = withContext(path_, [&] { return cutOf(ModelFacts(model)); });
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

  Cut cutOf(const ModelFacts& facts) const {
    const int32_t graph = subgraph_ >= 0 ? static_cast<int32_t>(subgraph_)
                                         : entryPoint(facts.model(), run_.signature()).graph;
    require(facts.model().hasGraph(graph), "there is no subgraph {}", graph);
    if (!lists_.empty())
      return cutOut(facts, graph, operatorsListed(facts, graph, join(lists_, ",")));
    if (from_.empty()) return cutOutSubgraph(facts, graph);
    const NodeRef last = operatorIn(facts, graph, to_);
    return cutOut(facts, graph, operatorsBetween(facts, operatorIn(facts, graph, from_), last),
                  facts.node(last).outputs);
  }

  static NodeRef operatorIn(const ModelFacts& facts, int32_t graph,
                            const std::string& indexOrName) {
    if (graph == 0) return findOperator(facts.model(), indexOrName);
    return {graph, facts.topology(graph).producer(findResult(facts.graph(graph), indexOrName))};
  }

  static std::vector<NodeId> operatorsListed(const ModelFacts& facts, int32_t graph,
                                             const std::string& list) {
    std::vector<NodeId> nodes;
    std::istringstream entries(list);
    for (std::string entry; std::getline(entries, entry, ',');) {
      const bool isNumbers = entry.find_first_not_of("0123456789-") == std::string::npos;
      const size_t dash = isNumbers ? entry.find('-') : std::string::npos;
      const NodeId first = operatorIn(facts, graph, entry.substr(0, dash)).node;
      const NodeId last =
          dash == std::string::npos ? first : operatorIn(facts, graph, entry.substr(dash + 1)).node;
      require(first <= last, "the range {} runs backwards", entry);
      for (NodeId id = first; id <= last; ++id) nodes.push_back(id);
    }
    sortUnique(nodes);
    return nodes;
  }

  std::string path_;
  std::string from_;
  std::string to_;
  std::vector<std::string> lists_;
  int64_t subgraph_ = -1;
  std::string out_;
  ModelOutput output_;
  RunArguments run_;
};

}  // namespace

Subcommand extractCommand() {
  return {"extract", "Cut operators out as a model that runs", std::make_unique<Extract>()};
}

}  // namespace cs
