#include "core/diagnose/tokens/token_comparison.h"

#include <algorithm>

#include "core/base/sort_unique.h"
#include "core/base/text.h"
#include "core/diagnose/report/token_report.h"
#include "core/diagnose/tokens/token_scores.h"
#include "core/run/runner.h"

namespace cs {
namespace {

/// The first of each signature, the worst, the first that is nearer to the worst than to the best,
/// and the first whose token diverges. Ascending.
std::vector<size_t> turnsToExamine(const TokenScores& scores) {
  const std::vector<TurnGap>& gaps = scores.gaps;
  const auto [worst, best] = std::ranges::minmax(gaps, {}, &TurnGap::db);
  std::vector<size_t> turns;
  const auto addFirst = [&](const auto& holds) {
    const auto found = std::ranges::find_if(gaps, holds);
    if (found != gaps.end()) turns.push_back(found - gaps.begin());
  };
  const double worstDb = worst.db;
  const double middleDb = (worst.db + best.db) / 2;
  addFirst([&](const TurnGap& gap) { return gap.db == worstDb; });
  addFirst([&](const TurnGap& gap) { return gap.db <= middleDb; });
  if (const PositionScore* diverging = scores.firstDivergence())
    addFirst([&](const TurnGap& gap) { return gap.turn.takes(diverging->position); });
  for (size_t i = 0; i < gaps.size(); ++i) {
    if (i == 0 || gaps[i].turn.stage != gaps[i - 1].turn.stage) turns.push_back(i);
  }
  sortUnique(turns);
  return turns;
}

int gravityOf(Diagnosis outcome) {
  using enum Diagnosis;
  constexpr Diagnosis kOrder[] = {Rounding, Unknown, Differs, Input, Encoding, Fault};
  return static_cast<int>(std::ranges::find(kOrder, outcome) - kOrder);
}

/// Compares single turns, in their order, with both models given the reference's caches.
class Examiner {
 public:
  Examiner(const ModelPtr& model, const Reference& reference, const TrialSetup& setup,
           const TwinGenerations& twins)
      : model_(model),
        label_(reference.label),
        setup_(setup),
        own_(twins.own),
        theirs_(twins.reference),
        program_(reference.model, setup.options),
        interpreter_(program_) {
    if (setup.hooks) interpreter_.setObservers({&kernels_.emplace(*setup.hooks)});
  }

  Comparison examine(size_t turn, CompareRequest request) {
    const bool needsEarlierTurns = hasState(*model_) || hasState(program_.model());
    for (; own_->done().size() < turn; skipTurn()) {
      if (needsEarlierTurns) earlier_.push_back(record());
    }
    const TokenStage& stage = *own_->turn().stage;
    if (&stage != &own_->model().decode()) {
      request.corrections.clear();
      request.whatIf.reset();
    }
    std::vector<InputRecord> records = earlier_;
    records.push_back(record());
    TrialSetup setup = setup_;
    setup.signature = stage.signature;
    setup.record = std::ssize(earlier_);
    setup.records = recordsInMemory(std::move(records), needsEarlierTurns);
    setup.progress = nullptr;
    return compare(
        model_,
        referenceToSubgraph(program_.sharedModel(), label_, theirs_->turn().stage->entry.graph),
        setup, request);
  }

 private:
  InputRecord record() const {
    InputRecord record{.name = own_->turn().describe(),
                       .values = own_->withCaches(theirs_->caches()).inputs()};
    for (const Feed& feed : own_->turn().stage->feeds) {
      const Value& own = record.values[record.given.size()];
      const auto cache = theirs_->caches().find(feed.name);
      const bool isTheirs =
          cache != theirs_->caches().end() && cache->second.shape() == own.shape();
      require(isTheirs || feed.kind != Feed::Kind::Carried,
              "{}: it has no cache '{}' of shape {}, so no turn can be compared; evaluate still "
              "scores the two",
              label_, printable(feed.name), formatShape(own.shape()));
      record.given.push_back(isTheirs ? cache->second : own);
    }
    return record;
  }

  /// The model need not run, since its tokens are given and its caches replaced.
  void skipTurn() {
    theirs_ = theirs_->after(runTurn(interpreter_, *theirs_, setup_.stop));
    const EntryPoint& entry = own_->turn().stage->entry;
    std::vector<Value> zeros;
    for (const EntryPoint::Port& port : entry.outputs)
      zeros.push_back(Value::zeros(model_->graphs[entry.graph].tensors[port.tensor].type));
    own_ = own_->after(zeros);
  }

  const ModelPtr& model_;
  std::string label_;
  const TrialSetup& setup_;
  GenerationPtr own_;
  GenerationPtr theirs_;
  Program program_;
  Interpreter interpreter_;
  std::optional<MissingKernels> kernels_;
  std::vector<InputRecord> earlier_;
};

std::string describe(const Turn& turn) {
  const std::string& key = turn.stage->signature;
  return key.empty() ? turn.describe() : fmt::format("{} ({})", turn.describe(), printable(key));
}

std::string placeOf(const TurnGap& gap) {
  const std::string place = "That is at " + describe(gap.turn);
  if (gap.db >= kExactDb) return place + ".";
  return fmt::format("{}, which given the reference's caches leaves '{}' at {} dB.", place,
                     printable(gap.port), formatDb(gap.db));
}

/// Each turn may pass by itself, while their errors add up in the caches.
void requireCloseLogits(Comparison& comparison, const TokenScores& scores) {
  const PositionScore& worst = *std::ranges::min_element(scores.positions, {}, &PositionScore::db);
  if (comparison.outcome != Diagnosis::Rounding || worst.db >= comparison.leastDb()) return;
  comparison.outcome = Diagnosis::Differs;
  comparison.headline = "No one operator is to blame";
  comparison.explanation = fmt::format(
      "the turns that were examined are sound, but the logits after token {} have only {} dB",
      worst.position, formatDb(worst.db));
}

}  // namespace

Comparison compareTokens(const ModelPtr& model, const Reference& reference, const TrialSetup& setup,
                         const CompareRequest& request) {
  const TwinGenerations twins = twinGenerations(&reference, setup, true);
  require(request.corrections.empty() ||
              reference.graph == twins.reference->model().decode().entry.graph,
          "matches by hand need the decode signature to be chosen (--signature)");
  const auto scores = std::make_shared<TokenScores>(scoreTokens(twins, setup, true));
  Examiner examiner(model, reference, setup, twins);
  std::optional<Comparison> gravest;
  const TurnGap* shown = nullptr;
  std::vector<std::string> examined;
  for (const size_t turn : turnsToExamine(*scores)) {
    const TurnGap& gap = scores->gaps[turn];
    Comparison next = examiner.examine(turn, request);
    examined.push_back(describe(gap.turn));
    const bool isGraver = !gravest || gravityOf(next.outcome) > gravityOf(gravest->outcome);
    if (isGraver || (next.outcome == gravest->outcome && !next.culprit && gap.db < shown->db)) {
      gravest = std::move(next);
      shown = &gap;
    }
    if (gravest->outcome == Diagnosis::Fault) break;
  }

  Comparison comparison = std::move(*gravest);
  comparison.tokens = scores;
  comparison.shownToken = shown->turn.first;
  comparison.distance = join(summaryOf(*scores), " ");
  requireCloseLogits(comparison, *scores);
  const std::string where =
      comparison.culprit
          ? placeOf(*shown)
          : fmt::format("Operators were examined at {}; of the other turns, only the results.",
                        join(examined));
  comparison.caveats.insert(comparison.caveats.begin(), where);
  return comparison;
}

Evaluation evaluateTokens(const Reference* reference, const TrialSetup& setup,
                          const EvaluationRequest& request) {
  require(!request.metric && !request.form, "a metric and a form are for records, not for tokens");
  const auto scores = std::make_shared<TokenScores>(
      scoreTokens(twinGenerations(reference, setup, false), setup, false));
  require(reference || scores->perplexity(),
          "without a reference, the prompt needs a second token to be guessed");
  Evaluation evaluation{.top = request.top, .records = std::ssize(scores->positions)};
  evaluation.tokens = scores;
  evaluation.meaning.form = evaluation.own.score.form = ResultForm::Classes;
  evaluation.agreement.form = ResultForm::Classes;
  if (reference) {
    evaluation.referenceLabel = reference->label;
    evaluation.reference = evaluation.own;
  }
  const auto count = [&](Score& score, int64_t truth, const PositionScore::Guess& guess) {
    ++score.records;
    ++score.confusion[{truth, guess.token}];
    score.withinTop += guess.rank < request.top ? 1 : 0;
  };
  for (const PositionScore& each : scores->positions) {
    if (each.own.surprise) {
      const int64_t next = scores->tokens[each.position + 1];
      count(evaluation.own.score, next, each.own);
      if (reference) count(evaluation.reference->score, next, *each.reference);
    }
    if (reference) count(evaluation.agreement, each.reference->token, each.own);
    if (each.diverges()) evaluation.changed.push_back(each.position);
  }
  return evaluation;
}

}  // namespace cs
