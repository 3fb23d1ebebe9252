#include "core/diagnose/tokens/token_scores.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/ir/convert.h"
#include "core/run/runner.h"

namespace cs {
namespace {

using Logits = std::span<const float>;

/// What each logit exceeds its log-probability by.
double normalizerOf(Logits logits) {
  const double largest = std::ranges::max(logits);
  double sum = 0;
  for (const float each : logits) sum += std::exp(each - largest);
  return largest + std::log(sum);
}

PositionScore::Guess guessOf(const Generation& after, Logits logits, std::optional<int64_t> next) {
  const std::vector<Turn::Candidate>& candidates = after.done().back()->candidates;
  PositionScore::Guess guess{candidates.empty() ? -1 : candidates[0].token};
  if (!next) return guess;
  guess.surprise = guess.token < 0 ? INFINITY : normalizerOf(logits) - logits[*next];
  guess.rank = std::ranges::count_if(logits, [&](float x) { return !(x <= logits[*next]); });
  return guess;
}

/// Against what the turn has changed, since most of a cache is only handed on.
double changeDb(const Value& own, const Value& before, const Value& after) {
  const Value ownReals = dequantize(own);
  const Value beforeReals = dequantize(before);
  const Value afterReals = dequantize(after);
  const Logits mine = ownReals.as<float>();
  const Logits old = beforeReals.as<float>();
  const Logits theirs = afterReals.as<float>();
  ErrorSums sums;
  for (size_t i = 0; i < mine.size(); ++i) {
    if (mine[i] != old[i] || theirs[i] != old[i]) sums.add(mine[i], theirs[i]);
  }
  return sums.isEmpty() ? kExactDb : sums.sqnr();
}

/// A generation on its way, with an interpreter that keeps its state.
struct Side {
  Side(GenerationPtr start, const RunOptions& options, Observer* hooks)
      : now(std::move(start)), program(now->model().model(), options), interpreter(program) {
    if (hooks) interpreter.setObservers({hooks});
  }

  /// Returns the turn's logits.
  Value advance(const std::stop_token& stop) {
    const std::vector<Value> outputs = runTurn(interpreter, *now, stop);
    Value logits = now->logitsIn(outputs);
    now = now->after(outputs);
    return logits;
  }

  GenerationPtr now;
  Program program;
  Interpreter interpreter;
};

/// `guided` has the caches that the reference had before the turn.
TurnGap gapOf(Interpreter interpreter, const Generation& guided, const Generation& before,
              const Generation& after, const Value& logits, const std::stop_token& stop) {
  const std::vector<Value> outputs = runTurn(interpreter, guided, stop);
  TurnGap gap{guided.turn(), "logits", kExactDb};
  if (logits)
    gap.db = centredErrors(guided.logitsIn(outputs).as<float>(), logits.as<float>()).sqnr();
  const GenerationPtr own = guided.after(outputs);
  for (const auto& [name, cache] : own->caches()) {
    const auto theirs = after.caches().find(name);
    if (theirs == after.caches().end() || theirs->second.shape() != cache.shape()) continue;
    const double db = changeDb(cache, before.caches().at(name), theirs->second);
    if (db < gap.db) gap = {guided.turn(), name, db};
  }
  return gap;
}

std::optional<double> perplexityOf(const std::vector<PositionScore>& positions,
                                   bool isOfReference) {
  double sum = 0;
  double count = 0;
  for (const PositionScore& each : positions) {
    const auto guess = isOfReference ? each.reference : each.own;
    if (!guess || !guess->surprise) continue;
    sum += *guess->surprise;
    ++count;
  }
  return count > 0 ? std::optional(std::exp(sum / count)) : std::nullopt;
}

std::string signatureAt(const Model& model, int32_t graph) {
  const auto found = std::ranges::find(model.signatures, graph, &Signature::graph);
  return found == model.signatures.end() ? "" : found->key;
}

}  // namespace

const PositionScore* TokenScores::firstDivergence() const {
  const auto found = std::ranges::find_if(positions, &PositionScore::diverges);
  return found == positions.end() ? nullptr : &*found;
}

double TokenScores::agreement() const {
  return 1 - static_cast<double>(std::ranges::count_if(positions, &PositionScore::diverges)) /
                 static_cast<double>(positions.size());
}

double TokenScores::meanDivergence() const {
  double sum = 0;
  for (const PositionScore& each : positions) sum += each.divergence;
  return sum / static_cast<double>(positions.size());
}

std::optional<double> TokenScores::perplexity() const { return perplexityOf(positions, false); }
std::optional<double> TokenScores::referencePerplexity() const {
  return perplexityOf(positions, true);
}

ErrorSums centredErrors(Logits own, Logits reference) {
  const auto meanOf = [](Logits logits) {
    double sum = 0;
    for (const float each : logits) sum += std::isfinite(each) ? each : 0;
    return sum / static_cast<double>(logits.size());
  };
  const double ownMean = meanOf(own);
  const double referenceMean = meanOf(reference);
  ErrorSums sums;
  for (size_t i = 0; i < own.size(); ++i) sums.add(own[i] - ownMean, reference[i] - referenceMean);
  return sums;
}

double divergenceOf(Logits own, Logits reference) {
  const double ownNormalizer = normalizerOf(own);
  const double normalizer = normalizerOf(reference);
  double sum = 0;
  for (size_t i = 0; i < own.size(); ++i) {
    const double expected = reference[i] - normalizer;
    if (expected != -INFINITY) sum += std::exp(expected) * (expected - (own[i] - ownNormalizer));
  }
  return std::isnan(sum) ? INFINITY : std::max(sum, 0.0);
}

TwinGenerations twinGenerations(const Reference* reference, const TrialSetup& setup,
                                bool prefills) {
  const Prompt& prompt = *setup.records->prompt();
  Generation::Course course = prompt.start()->course();
  TwinGenerations twins{nullptr, nullptr, course.prompt, std::ssize(course.prompt)};
  // A state inside the model can be brought up to a turn only by turns of one signature.
  if ((!prefills && prompt.request.prefill.empty()) || hasState(*prompt.model->model()) ||
      prompt.model->rereads())
    course.prefilled = 0;
  if (reference) {
    require(reference->model != nullptr, "{}: tokens are compared with another model, not a dump",
            reference->label);
    withContext(reference->label, [&] {
      const auto other = std::make_shared<LanguageModel>(
          reference->model, signatureAt(*reference->model, reference->graph), prompt.request);
      require(other->vocabulary() == prompt.model->vocabulary(),
              "its vocabulary has {} tokens, and the model's {}", other->vocabulary(),
              prompt.model->vocabulary());
      if (other->rereads() || hasState(*reference->model) ||
          other->capacity() != prompt.model->capacity())
        course.prefilled = 0;
      std::erase_if(course.prefillWidths, [&](int64_t width) {
        return std::ranges::count(other->prefills(), width, &TokenStage::width) == 0;
      });
      course.steps = std::min(course.steps, prompt.model->capacity() + 1 - twins.promptSize);
      if (course.steps > 0) {
        twins.tokens = generate(std::make_shared<Generation>(other, course),
                                {.options = setup.options, .stop = setup.stop})
                           ->tokens();
      }
      // The last that was added is only there to be guessed.
      course.prompt = twins.tokens;
      course.prompt.resize(std::max(std::ssize(twins.tokens) - 1, twins.promptSize));
      course.steps = 0;
      twins.reference = std::make_shared<Generation>(other, course);
    });
  }
  course.steps = 0;
  twins.own = std::make_shared<Generation>(prompt.model, course);
  return twins;
}

TokenScores scoreTokens(const TwinGenerations& twins, const TrialSetup& setup, bool findsGaps) {
  TokenScores scores{twins.own->sharedModel(), twins.tokens, twins.promptSize};
  Side own(twins.own, setup.options, setup.hooks);
  std::optional<MissingKernels> kernels;
  std::optional<Side> reference;
  if (twins.reference)
    reference.emplace(twins.reference, setup.options,
                      setup.hooks ? &kernels.emplace(*setup.hooks) : nullptr);
  while (!own.now->isOver()) {
    const int64_t end = own.now->turn().end;
    Value theirs;
    if (reference) {
      const GenerationPtr before = reference->now;
      require(before->turn().end == end, "the two models cannot take {} alike; try --prefill none",
              own.now->turn().describe());
      theirs = withContext("the reference", [&] { return reference->advance(setup.stop); });
      if (findsGaps) {
        scores.gaps.push_back(gapOf(own.interpreter, own.now->withCaches(before->caches()), *before,
                                    *reference->now, theirs, setup.stop));
      }
    }
    const Value logits = own.advance(setup.stop);
    if (setup.progress) setup.progress(end, std::ssize(twins.own->tokens()));
    if (!logits) continue;
    const std::optional<int64_t> next =
        end < std::ssize(twins.tokens) ? std::optional(twins.tokens[end]) : std::nullopt;
    PositionScore& score = scores.positions.emplace_back(
        PositionScore{end - 1, guessOf(*own.now, logits.as<float>(), next)});
    if (!theirs) continue;
    score.reference = guessOf(*reference->now, theirs.as<float>(), next);
    score.divergence = divergenceOf(logits.as<float>(), theirs.as<float>());
    score.db = centredErrors(logits.as<float>(), theirs.as<float>()).sqnr();
  }
  return scores;
}

}  // namespace cs
