#include <algorithm>

#include "app/commands/commands.h"
#include "app/commands/progress.h"
#include "app/commands/run_arguments.h"
#include "app/commands/table_text.h"
#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/report/culprit_export.h"
#include "core/diagnose/report/formats.h"
#include "core/diagnose/report/tables.h"
#include "core/diagnose/report/token_report.h"
#include "core/format/dialect.h"
#include "core/format/model_file.h"
#include "core/inputs/entry_point.h"
#include "core/python/captures.h"

namespace cs {
namespace {

/// The errors, with how each tensor was matched in place of its name.
ComparisonTable overviewOf(const Comparison& comparison) {
  ComparisonTable table = errorTable(comparison);
  const ComparisonTable matches = matchTable(comparison);
  table.columns.pop_back();
  std::erase_if(table.columns, [](const ComparisonTable::Column& column) {
    return column.measure == Measure::Cosine || column.measure == Measure::MaxError ||
           column.measure == Measure::MeanError;
  });
  table.columns.insert(table.columns.end(), matches.columns.end() - 2, matches.columns.end());
  return table;
}

void printLeftOver(std::string_view side, std::vector<std::string> names) {
  constexpr size_t kShown = 8;
  const size_t count = names.size();
  if (count == 0) return;
  names.resize(std::min(count, kShown));
  fmt::print("Unmatched in the {} ({}): {}{}\n", side, count, printable(join(names)),
             count > kShown ? ", …" : "");
}

void print(const Comparison& comparison, Detail detail) {
  printTable(overviewOf(comparison));
  std::vector<std::string> unmatched;
  for (const TensorId id : comparison.unmatched)
    unmatched.push_back(tensorLabel(comparison.comparedGraph(), id));
  printLeftOver("model", unmatched);
  printLeftOver("reference", comparison.unmatchedReference);
  if (detail == Detail::ByChannel && comparison.culprit) {
    const ComparisonTable channels = channelErrorTable(comparison.tensors[*comparison.culpritRow]);
    if (!channels.rows.empty()) {
      fmt::print("\nThe culprit's channels:\n");
      printTable(channels);
    }
  }
  if (const ComparisonTable causes = causeTable(comparison); !causes.rows.empty()) {
    fmt::print("\n");
    printTable(causes);
  }
  if (comparison.tokens) {
    fmt::print("\n");
    printTable(positionTable(*comparison.tokens));
  }
  fmt::print("\n{}\n{}: {}.\n", comparison.distance, comparison.headline, comparison.explanation);
  for (const std::string& caveat : comparison.caveats) fmt::print("{}\n", caveat);
  for (const std::string& remark : comparison.remarks()) fmt::print("{}\n", remark);
}

class Compare : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("compare int8.tflite float.tflite --input cat.jpg");
    arguments.example("compare model.circle tensors.npz --input in.npy");
    arguments.required("MODEL", request_.label, "The model under suspicion");
    arguments.required("REFERENCE", reference_,
                       "A model, also of Keras, ONNX or torch.export; an .npz, a serial log, or a "
                       "folder of tensors");
    arguments.optional(
        "--python", "PATH", capturing_.python,
        "The Python or environment that runs such a model (default: the active one)");
    arguments.choice("--tflite-kernels", capturing_.kernels, tfliteKernelNames(),
                     "Run the reference in real TFLite, with these kernels");
    run_.declare(arguments);
    run_.declarePrompt(arguments);
    run_.declareTarget(arguments);
    arguments.repeatable("--match", "OPERATOR=NAME", matches_,
                         "Hold the operator's result against this tensor of the reference");
    arguments.repeatable("--unmatch", "OPERATOR", unmatches_, "Leave its result unmatched");
    arguments.optional("--what-if", "OPERATOR", whatIf_,
                       "Put the reference's result in its place, and say if the output recovers");
    arguments.real("--tolerance", "DB", request_.toleranceDb, OutputGap::kLeastDb, kExactDb,
                   "The SQNR that the outputs must reach, from 10 up");
    arguments.flag("--per-channel", isByChannel_, "Give every measure for each channel too");
    arguments.optional("--csv", "F.csv", csv_, "Write the table of matched tensors");
    arguments.optional("--html", "F.html", html_, "Write a report that needs no other file");
    arguments.optional("--culprit", "MODEL", culprit_,
                       "Write the culprit as a model, with its inputs and what it should give");
    arguments.flag("--json", isJson_, "Print JSON");
  }

  FileUses files() const override {
    FileUses uses =
        run_.addedTo({.model = request_.label,
                      .reference = reference_,
                      .outputs = {{csv_, {".csv", ".txt"}}, {html_, {".html", ".htm"}}}});
    if (culprit_.empty()) return uses;
    withContext(culprit_, [&] { formatOfPath(culprit_); });
    for (const std::string& path : culpritFiles(culprit_)) uses.outputs.push_back({path});
    return uses;
  }

  int run() override {
    Progress progress("Comparing", run_.progressStyle());
    const ModelPtr model = std::make_shared<Model>(loadModel(request_.label));
    const std::optional<Capturing> how = capturingFor(reference_, capturing_);
    Reference reference = how ? Reference() : openReference(reference_, run_.signature());
    TrialSetup setup = run_.setupFor(model, request_.label, progress, isJson_);
    require(!how || !setup.records->prompt(), "tokens are compared with a Circle or TFLite model");
    if (how) reference = captureOn(*model, *how, setup);
    withContext(request_.label, [&] { findOperators(*model, reference); });
    const Comparison comparison = compare(model, std::move(reference), setup, request_);
    run_.endHooks();
    progress.finish();

    printNotices(comparison.notices);
    const Detail detail = isByChannel_ ? Detail::ByChannel : Detail::ByTensor;
    if (!csv_.empty()) writeFile(csv_, comparisonAsCsv(comparison, detail));
    if (!html_.empty()) writeFile(html_, comparisonAsHtml(comparison));
    if (!culprit_.empty()) writeCulprit(comparison);
    isJson_ ? fmt::print("{}", comparisonAsJson(comparison, detail)) : print(comparison, detail);
    if (comparison.outcome == Diagnosis::Unknown) return kCouldNotTell;
    return run_.statusAfter(comparison.outcome == Diagnosis::Rounding ? 0 : kFoundFault);
  }

 private:
  /// On one record, to which it narrows the setup.
  Reference captureOn(const Model& model, const Capturing& how, TrialSetup& setup) const {
    if (!setup.record && setup.records->size() > 1)
      printNotices({"the reference runs on the first record only; --record picks another"});
    const int64_t record = setup.record.emplace(setup.record.value_or(0));
    const InputRecord inputs =
        withContext(request_.label, [&] { return setup.records->read(record); });
    return capture(captureRequestFor(reference_, how, model, setup.signature, inputs.values));
  }

  void writeCulprit(const Comparison& comparison) const {
    if (!comparison.culprit) return printNotices({"there is no culprit to write to " + culprit_});
    const SavedCulprit saved = saveCulprit(comparison, culprit_);
    printNotices(saved.notices);
    printNotices({"wrote " + join(saved.paths)});
  }

  void findOperators(const Model& model, const Reference& reference) {
    const Graph& graph = model.graphs[entryPoint(model, run_.signature()).graph];
    for (const std::string& text : unmatches_)
      request_.corrections.push_back({findResult(graph, text)});
    for (const std::string& text : matches_)
      request_.corrections.push_back(parseCorrection(text, graph, reference));
    if (!whatIf_.empty()) request_.whatIf = Topology(graph).producer(findResult(graph, whatIf_));
  }

  CompareRequest request_{.label = {}};
  std::string reference_;
  Capturing capturing_;
  RunArguments run_;
  std::vector<std::string> matches_;
  std::vector<std::string> unmatches_;
  std::string whatIf_;
  std::string csv_;
  std::string html_;
  std::string culprit_;
  bool isByChannel_ = false;
  bool isJson_ = false;
};

}  // namespace

Subcommand compareCommand() {
  return {"compare", "Find the operator where a model departs from a reference",
          std::make_unique<Compare>()};
}

}  // namespace cs
