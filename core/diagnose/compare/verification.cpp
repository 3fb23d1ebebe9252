#include "core/diagnose/compare/verification.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/text.h"
#include "core/compute/real_reader.h"
#include "core/diagnose/compare/comparison.h"
#include "core/inputs/input_fitting.h"
#include "core/ir/axis_layout.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/passes/operations.h"
#include "core/run/trial.h"

namespace cs {
namespace {

using Values = std::vector<Value>;

constexpr double kAbsoluteTolerance = 1e-5;
constexpr double kRelativeTolerance = 1e-4;

Value relaid(const Value& value, AxisLayout from, AxisLayout to) {
  return compute(Op::Transpose, {value, int32List(permutationBetween(from, to))});
}

/// The values of `ports`, with those that the edit made NHWC taken from one layout to the other.
Values relaid(Values values, const std::vector<TensorId>& ports, const EditLog& log,
              AxisLayout from, AxisLayout to) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::ranges::count(log.relaidPorts, ports[i]) > 0 &&
        values[i].type().rank() == rankOf(from))
      values[i] = relaid(values[i], from, to);
  }
  return values;
}

bool fit(const Values& values, const Graph& graph) {
  return std::ranges::equal(values, graph.inputs, [&](const Value& value, TensorId id) {
    const Tensor& input = graph.tensors[id];
    return value && value.dtype() == input.type.dtype &&
           (input.type.rank() == 0 || fitsShape(value.shape(), input.shapeWithUnknowns()));
  });
}

/// One version of the model, in one lane.
struct Side {
  const Graph& graph;
  Runner runner;

  /// The outputs of each run, one run after the other.
  Values run(Values inputs, bool runsTwice) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const TensorType type = graph.tensors[graph.inputs[i]].type.withShape(inputs[i].shape());
      inputs[i] = inputs[i].viewedAs(std::make_shared<TensorType>(type));
    }
    Values outputs = runner.run(inputs);
    if (runsTwice) std::ranges::copy(runner.stateful().run(inputs), std::back_inserter(outputs));
    return outputs;
  }
};

/// The model before the edit, with the outputs that it has after.
ModelPtr withMatchingOutputs(const ModelPtr& before, int32_t index, const Graph& after,
                             const EditLog& log) {
  const Graph& graph = before->graphs[index];
  std::vector<TensorId> outputs;
  for (const TensorId id : after.outputs) {
    const size_t position = outputs.size();
    const bool stayed =
        position < graph.outputs.size() && log.tensorMap[graph.outputs[position]] == id;
    const auto source = stayed ? log.tensorMap.begin() + graph.outputs[position]
                               : std::ranges::find(log.tensorMap, id);
    require(source != log.tensorMap.end(), "it has nothing like the output '{}'",
            tensorLabel(after, id));
    outputs.push_back(static_cast<TensorId>(source - log.tensorMap.begin()));
  }
  if (outputs == graph.outputs) return before;
  auto changed = std::make_shared<Model>(*before);
  changed->graphs[index].outputs = std::move(outputs);
  return changed;
}

struct Gap {
  double largest = 0;
  double tolerance = 0;
  /// NaN against NaN, and empty against empty, prove nothing.
  bool isEvidence = false;

  double share() const { return largest == 0 ? 0 : largest / tolerance; }
};

Gap gapBetween(const Value& wanted, const Value& got) {
  require(wanted.shape() == got.shape() && wanted.dtype() == got.dtype(), "it is {} instead of {}",
          formatType(got.type()), formatType(wanted.type()));
  if (wanted.dtype() == DType::Complex64) {
    const TensorType parts{DType::Float32, {2 * wanted.count()}};
    return gapBetween({parts, wanted.bytes()}, {parts, got.bytes()});
  }
  const bool isQuantized = wanted.type().isQuantized();
  if (!isFloat(wanted.dtype()) && !isInteger(wanted.dtype()))
    return {identical(wanted, got) ? 0.0 : 1.0, 0, wanted.count() > 0};
  Gap gap;
  double magnitude = 0;
  for (int64_t i = 0; i < wanted.count(); ++i) {
    const double a = realAt(wanted, i);
    const double b = realAt(got, i);
    gap.isEvidence |= std::isfinite(a);
    if (std::isfinite(a)) magnitude = std::max(magnitude, std::abs(a));
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    gap.largest = std::max<double>(gap.largest, std::isnan(a - b) ? INFINITY : std::abs(a - b));
  }
  if (isFloat(wanted.dtype())) gap.tolerance = kAbsoluteTolerance + kRelativeTolerance * magnitude;
  // Half a step more, since real numbers are rounded and differences are whole steps.
  if (isQuantized) gap.tolerance = 1.5 * std::ranges::max(wanted.type().quantization->scales);
  return gap;
}

/// What one record shows.
struct Judgement {
  Verdict verdict;
  /// The outputs in which there was something to compare.
  std::set<TensorId> shown{};
  /// Each output's values, after the edit and before, and the inputs that gave them.
  std::vector<std::pair<Value, Value>> outputs{};
  Values inputs{};
};

void compareOutputs(const Values& wanted, const Values& got, const Graph& graph, const EditLog& log,
                    Judgement& judgement) {
  Verdict& verdict = judgement.verdict;
  Gap worst;
  for (size_t i = 0; i < got.size(); ++i) {
    const TensorId id = graph.outputs[i % graph.outputs.size()];
    const std::string name = tensorLabel(graph, id);
    const Value expected = relaid({wanted[i]}, {id}, log, AxisLayout::NCHW, AxisLayout::NHWC)[0];
    const Gap gap =
        withContext(fmt::format("output '{}'", name), [&] { return gapBetween(expected, got[i]); });
    if (i < graph.outputs.size()) judgement.outputs.emplace_back(got[i], expected);
    if (gap.isEvidence) judgement.shown.insert(id);
    if (gap.share() <= worst.share()) continue;
    worst = gap;
    verdict.output = name;
  }
  verdict.kind = worst.share() > 1 ? Verdict::Kind::Differs : Verdict::Kind::Kept;
  verdict.largestDifference = worst.largest;
  verdict.tolerance = worst.tolerance;
}

/// Holds the two versions against each other, record by record.
class Verifier {
 public:
  /// Throws if the versions have different outputs.
  Verifier(const Trial& trial, const ModelPtr& before, const ModelPtr& after, const EditLog& log,
           FittedTo fittedTo)
      : graph_(after->graphs[trial.entry().graph]),
        log_(log),
        fittedTo_(fittedTo),
        isRandom_(trial.records().isRandom()),
        runsTwice_(hasState(*before) && !(trial.setup().carriesState() && trial.size() > 1)) {
    const int32_t index = trial.entry().graph;
    const ModelPtr earlier = withMatchingOutputs(before, index, graph_, log);
    while (befores_.size() < trial.lanes()) {
      befores_.push_back({earlier->graphs[index], Runner(earlier, index, trial.setup())});
      afters_.push_back({graph_, Runner(after, index, trial.setup())});
    }
  }

  Judgement judge(size_t lane, const InputRecord& record) {
    Judgement judgement{{.kind = Verdict::Kind::Unknown, .record = record.name}};
    Verdict& verdict = judgement.verdict;
    try {
      Values values = record.values;
      if (fittedTo_ == FittedTo::Before && values.size() == graph_.inputs.size())
        values = relaid(values, graph_.inputs, log_, AxisLayout::NCHW, AxisLayout::NHWC);
      const bool fits = fit(values, graph_);
      verdict.isRandom = isRandom_ || !fits;
      if (!fits) values = randomInputs();
      const Values wanted = withContext("the earlier model does not run", [&] {
        return befores_[lane].run(
            relaid(values, graph_.inputs, log_, AxisLayout::NHWC, AxisLayout::NCHW), runsTwice_);
      });
      verdict.kind = Verdict::Kind::Broken;
      const Values got = afters_[lane].run(values, runsTwice_);
      requireNoneEmptied(got, befores_[lane].graph);
      compareOutputs(wanted, got, graph_, log_, judgement);
      judgement.inputs = std::move(values);
    } catch (const Error& error) {
      verdict.reason = error.what();
    }
    return judgement;
  }

 private:
  /// Both versions run on inputs of the new shape, so only their declarations tell them apart.
  void requireNoneEmptied(const Values& got, const Graph& before) const {
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      const TensorType& was = before.tensors[before.outputs[i]].type;
      const TensorType& is = graph_.tensors[graph_.outputs[i]].type;
      require(got[i].count() > 0 || is.count() > 0 || was.count() == 0,
              "output '{}' is empty, where it was {}", tensorLabel(graph_, graph_.outputs[i]),
              formatType(was));
    }
  }

  Values randomInputs() const {
    Values values;
    for (const TensorId id : graph_.inputs)
      values.push_back(randomValue(graph_.tensors[id].type, values.size()));
    return values;
  }

  const Graph& graph_;
  const EditLog& log_;
  FittedTo fittedTo_;
  bool isRandom_;
  bool runsTwice_;
  /// By lane.
  std::vector<Side> befores_;
  std::vector<Side> afters_;
};

bool isWorse(const Verdict& a, const Verdict& b) {
  const auto rank = [](const Verdict& verdict) {
    return std::tuple(verdict.isFault(), verdict.kind == Verdict::Kind::Unknown, verdict.isRandom,
                      Gap{verdict.largestDifference, verdict.tolerance}.share());
  };
  return rank(a) > rank(b);
}

/// Empty if a comparison of the two versions on these inputs names no operator.
std::string blameFor(const ModelPtr& before, const ModelPtr& after, const Values& inputs,
                     const TrialSetup& setup) try {
  const Comparison comparison =
      compare(after, referenceTo(before, "the earlier model", setup.signature),
              {.records = singleRecord(inputs),
               .signature = setup.signature,
               .options = setup.options,
               .stop = setup.stop});
  return comparison.culprit ? comparison.headline + ": " + comparison.explanation : "";
} catch (const Error&) {
  return {};
}

/// The setup itself, and one without records for each other subgraph that a run can start in.
std::vector<TrialSetup> forEveryEntry(const Model& model, const TrialSetup& setup) {
  std::vector<TrialSetup> setups{setup};
  std::set<int32_t> covered{entryPoint(model, setup.signature).graph};
  const auto add = [&](const std::string& key, int32_t graph) {
    if (!model.hasGraph(graph) || !covered.insert(graph).second) return;
    setups.push_back(
        {.signature = key, .options = setup.options, .hooks = setup.hooks, .stop = setup.stop});
  };
  add({}, 0);
  for (const Signature& signature : model.signatures) add(signature.key, signature.graph);
  return setups;
}

std::optional<Verdict> firstFault(const ModelPtr& model, const PassResult& result,
                                  const std::vector<TrialSetup>& entries,
                                  std::vector<Verdict>& all) {
  const auto after = std::make_shared<Model>(result.model);
  for (const TrialSetup& entry : entries) {
    if (all.emplace_back(verify(model, after, result.logs, entry)).isFault()) return all.back();
  }
  return std::nullopt;
}

}  // namespace

std::string Verdict::inputs() const {
  if (isRandom) return "random inputs";
  if (record.empty()) return "the given inputs";
  return fmt::format("the given inputs ({})",
                     isFault() || records == 1 ? printable(record) : plural(records, "record"));
}

std::string Verdict::text() const {
  if (kind == Kind::Unknown) return "the values cannot be compared: " + reason;
  if (kind == Kind::Broken) return fmt::format("the new model fails on {}: {}", inputs(), reason);
  if (largestDifference == 0) return fmt::format("the outputs are identical on {}", inputs());
  return fmt::format("the largest difference on {} is {:.3g}, in '{}' (tolerance {:.3g}){}{}{}{}",
                     inputs(), largestDifference, output, tolerance, distance.empty() ? "" : "; ",
                     distance, blame.empty() ? "" : ". ", blame);
}

Verdict verify(const ModelPtr& before, const ModelPtr& after, const std::vector<EditLog>& logs,
               TrialSetup setup, FittedTo fittedTo) {
  if (!setup.records || setup.records->provenance() == Records::Provenance::Default) {
    // A record without values, for random ones to take their place.
    setup.records = singleRecord({});
    setup.record.reset();
  }
  Trial trial(before, std::move(setup));
  std::optional<Verifier> verifier;
  try {
    verifier.emplace(trial, before, after, logs[trial.entry().graph], fittedTo);
  } catch (const Error& error) {
    return {.kind = Verdict::Kind::Unknown,
            .reason = fmt::format("the earlier model cannot be used: {}", error.what())};
  }
  Verdict worst;
  int64_t records = 0;
  std::set<TensorId> shown;
  const Graph& graph = after->graphs[trial.entry().graph];
  std::vector<OutputGap> gaps;
  for (const TensorId id : graph.outputs) gaps.emplace_back(tensorLabel(graph, id));
  Values worstInputs;
  trial.run([&](size_t lane, const InputRecord& record) {
    return [&, judgement = verifier->judge(lane, record)] {
      const Verdict& verdict = judgement.verdict;
      if (++records == 1 || isWorse(verdict, worst))
        std::tie(worst, worstInputs) = std::tie(verdict, judgement.inputs);
      for (size_t i = 0; i < judgement.outputs.size(); ++i) {
        const auto& [got, wanted] = judgement.outputs[i];
        if (isNumeric(got.dtype())) gaps[i].add(got, wanted, verdict.record);
      }
      if (verdict.isFault()) trial.endEarly();
      shown.insert(judgement.shown.begin(), judgement.shown.end());
    };
  });
  worst.records = records;
  if (const OutputGap* widest = widestGap(gaps)) worst.distance = widest->text();
  const auto fails = [](const OutputGap& gap) { return gap.isBelow(OutputGap::kLeastDb); };
  if (worst.kind == Verdict::Kind::Kept && std::ranges::any_of(gaps, fails))
    worst.kind = Verdict::Kind::Differs;
  if (worst.kind == Verdict::Kind::Differs)
    worst.blame = blameFor(before, after, worstInputs, trial.setup());
  const auto blank =
      std::ranges::find_if(graph.outputs, [&](TensorId id) { return !shown.contains(id); });
  if (worst.kind == Verdict::Kind::Kept && blank != graph.outputs.end()) {
    worst.kind = Verdict::Kind::Unknown;
    worst.output = tensorLabel(graph, *blank);
    worst.reason = fmt::format("'{}' is empty, NaN or infinite throughout on {}", worst.output,
                               worst.inputs());
  }
  return worst;
}

std::vector<Verdict> requireValuesKept(const ModelPtr& model, const OptimizeRequest& request,
                                       const PassResult& result, const TrialSetup& setup) {
  const std::vector<TrialSetup> entries = forEveryEntry(*model, setup);
  std::vector<Verdict> verdicts;
  std::optional<Verdict> fault = firstFault(model, result, entries, verdicts);
  if (!fault) return verdicts;

  // Rewrites come in the same order every time, so a search over their number finds the one.
  std::string pass = result.lastPass;
  std::string place = result.lastOperator;
  OptimizeRequest shorter = request;
  for (int64_t good = 0, bad = result.rewrites; bad - good > 1;) {
    shorter.settings.rewriteLimit = (good + bad) / 2;
    const PassResult partial = optimize(*model, shorter);
    const std::optional<Verdict> earlier = firstFault(model, partial, entries, verdicts);
    (earlier ? bad : good) = shorter.settings.rewriteLimit;
    if (!earlier) continue;
    fault = earlier;
    pass = partial.lastPass;
    place = partial.lastOperator;
  }
  const auto named = std::ranges::find(request.passes, pass, &PassDef::name);
  fail("{} changes the values{}{}: {}", pass,
       (named == request.passes.end() ? findPass(pass) : **named).changesValues
           ? ", as it is meant to,"
           : "",
       place.empty() ? "" : fmt::format(" at '{}'", place), fault->text());
}

}  // namespace cs
