#include "app/commands/commands.h"
#include "app/commands/input_options.h"
#include "app/commands/json.h"
#include "core/analysis/compare/comparison.h"
#include "core/analysis/compare/comparison_csv.h"
#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

Json toJson(const TensorError& error) {
  const ErrorSums& whole = error.whole();
  if (whole.count == 0 && whole.nonFinite == 0) return {};
  Json json{{"sqnr_db", whole.sqnr()},
            {"cosine", whole.cosine()},
            {"max_error", whole.largest},
            {"mean_error", whole.mean()}};
  if (error.step() > 0) {
    json["max_steps"] = whole.largest / error.step();
    json["clipped"] = error.clippedShare();
    if (error.levels() > 0) json["levels"] = error.levels();
  }
  for (const ErrorSums& channel : error.channels())
    json["channel_sqnr_db"].push_back(std::round(channel.sqnr() * 10) / 10);
  return json;
}

void printAsJson(const Graph& graph, const Comparison& comparison) {
  Json tensors = Json::array();
  for (const ComparedTensor& each : comparison.tensors) {
    tensors.push_back({{"operator", each.node},
                       {"tensor", each.match.tensor},
                       {"name", graph.tensors[each.match.tensor].name},
                       {"reference", each.referenceName},
                       {"matched_by", nameOf(each.match.how)},
                       {"axes", each.match.axes.empty() ? Json() : Json(each.match.axes)},
                       {"fault", each.fault.empty() ? Json() : Json(each.fault)},
                       {"local", toJson(each.local)},
                       {"accumulated", toJson(each.accumulated)}});
  }
  printJson({{"culprit", comparison.culprit ? Json(*comparison.culprit) : Json()},
             {"verdict", comparison.verdict},
             {"records", comparison.records},
             {"tensors", tensors},
             {"unmatched",
              {{"model", comparison.unmatched}, {"reference", comparison.unmatchedReference}}}});
}

void printLeftOver(std::string_view side, std::vector<std::string> names) {
  constexpr size_t kShown = 8;
  const size_t count = names.size();
  if (count == 0) return;
  names.resize(std::min(count, kShown));
  fmt::print("Unmatched in the {} ({}): {}{}\n", side, count, printable(join(names)),
             count > kShown ? ", …" : "");
}

void print(const Graph& graph, const Comparison& comparison) {
  constexpr std::string_view kRow = "{:1}{:>5} {:<18} {:>8} {:>8} {:>10} {:>6} {:>7}  {:<9} {}\n";
  fmt::print(kRow, "", "#", "operator", "local dB", "total dB", "channel dB", "steps", "clipped",
             "match", "reference");
  const auto decibels = [](const ErrorSums& sums) {
    return sums.count + sums.nonFinite == 0 ? "" : fmt::format("{:.1f}", sums.sqnr());
  };
  for (const ComparedTensor& each : comparison.tensors) {
    const TensorError& local = each.local;
    const int64_t worst = local.worstChannel();
    const bool hasSteps = local.step() > 0;
    fmt::print(
        kRow, each.fault.empty() ? "" : "!", each.node,
        printable(operatorName(graph.nodes[each.node])), decibels(local.whole()),
        decibels(each.accumulated.whole()), worst < 0 ? "" : decibels(local.channels()[worst]),
        hasSteps ? fmt::format("{:.1f}", local.whole().largest / local.step()) : "",
        hasSteps ? fmt::format("{:.1f}%", 100 * local.clippedShare()) : "", nameOf(each.match.how),
        printable(each.referenceName) +
            (each.match.axes.empty() ? "" : ", axes " + formatShape(each.match.axes)));
  }
  std::vector<std::string> unmatched;
  for (const TensorId id : comparison.unmatched) unmatched.push_back(tensorLabel(graph, id));
  printLeftOver("model", unmatched);
  printLeftOver("reference", comparison.unmatchedReference);
  fmt::print("\n{}\n", comparison.verdict);
}

class Compare : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("compare int8.tflite float.tflite --input cat.jpg");
    arguments.example("compare model.circle tensors.npz --input in.npy");
    arguments.required("MODEL", request_.label, "The model under suspicion");
    arguments.required("REFERENCE", reference_,
                       "A model, an .npz, or a folder of .npy or raw files");
    declareInputOptions(arguments, request_.inputs, record_);
    arguments.optional("--csv", "F.csv", csv_, "Write the table of matched tensors");
    arguments.flag("--json", isJson_, "Print JSON");
  }

  int run() override {
    const ModelPtr model = std::make_shared<Model>(loadModel(request_.label));
    if (record_ >= 0) request_.record = record_;
    const Comparison comparison = compare(model, openReference(reference_), request_);
    printNotices(comparison.notices);
    if (!csv_.empty()) writeFile(csv_, comparisonAsCsv(model->graphs[0], comparison));
    isJson_ ? printAsJson(model->graphs[0], comparison) : print(model->graphs[0], comparison);
    return comparison.culprit ? kFoundFault : 0;
  }

 private:
  CompareRequest request_{.label = {}};
  std::string reference_;
  std::string csv_;
  int64_t record_ = -1;
  bool isJson_ = false;
};

}  // namespace

Subcommand compareCommand() {
  return {"compare", "Find the operator where a model departs from a reference",
          std::make_unique<Compare>()};
}

}  // namespace cs
