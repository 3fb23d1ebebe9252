#include "core/quantize/block_recipe.h"

#include <algorithm>
#include <numeric>

#include "core/base/cancel.h"
#include "core/base/text.h"
#include "core/diagnose/tokens/token_scores.h"
#include "core/quantize/block_weights.h"

namespace cs {
namespace {

/// Of the weights that could be in blocks, so many may stay at 8 bits.
constexpr double kShareInBytes = 0.125;
constexpr int64_t kFewestTokens = 8;
/// Each layer's sensitivity costs so many turns, and each step's score so many.
constexpr int64_t kProbedTokens = 32;
constexpr int64_t kMostHeldOut = 256;

/// Tokens, in windows that each begin with empty caches and the first token, which is usually the
/// one that starts a text.
class Text {
 public:
  Text(const TrialSetup& setup, const ModelPtr& model) : setup_(setup) {
    const Prompt& prompt = *setup.records->prompt();
    const bool fits = std::ssize(prompt.course.prompt) <= prompt.model->capacity();
    tokens_ =
        fits ? generate(prompt.start(), {.options = setup.options, .stop = setup.stop})->tokens()
             : prompt.course.prompt;
    window_ = prompt.model->capacity();
    if (fits) tokens_.resize(std::min(std::ssize(tokens_), window_));
    for (int64_t at = window_; at < size() && window_ > 1; at += window_)
      tokens_.insert(tokens_.begin() + at, int64_t{tokens_[0]});
    // Its kernels hold the float weights for all the models that follow.
    source_ = std::make_unique<Program>(model, setup.options);
  }

  int64_t size() const { return std::ssize(tokens_); }
  int64_t tokenAt(int64_t position) const { return position < size() ? tokens_[position] : -1; }

  /// The logits at those positions. A null model is the float one.
  std::vector<Value> logitsOf(const ModelPtr& model, int64_t first, int64_t end,
                              Observer* observer = nullptr, bool keeps = true) const {
    std::optional<Program> own;
    Program& program = model ? own.emplace(model, setup_.options) : *source_;
    std::vector<Value> logits;
    for (int64_t start = first / window_ * window_; start < end; start += window_) {
      // Only weights differ, so the ports are the float model's.
      GenerationPtr now = std::make_shared<Generation>(
          setup_.records->prompt()->model,
          Generation::Course{
              {tokens_.begin() + start, tokens_.begin() + std::min(start + window_, end)}});
      Interpreter interpreter(program);
      if (observer) interpreter.setObservers({observer});
      while (!now->isOver()) {
        const std::vector<Value> outputs = runTurn(interpreter, *now, setup_.stop);
        if (keeps && start + now->turn().first >= first) logits.push_back(now->logitsIn(outputs));
        now = now->after(outputs);
      }
    }
    return logits;
  }

 private:
  const TrialSetup& setup_;
  Ints tokens_;
  int64_t window_;
  std::unique_ptr<Program> source_;
};

class InputWatcher : public Observer {
 public:
  explicit InputWatcher(const std::vector<SharedMatrix>& matrices) : seen(matrices.size()) {
    for (size_t i = 0; i < matrices.size(); ++i) {
      for (const NodeRef reader : matrices[i].readers) {
        if (matrices[i].canBeInBlocks) matrixOf_[reader] = i;
      }
    }
  }

  void beforeOperator(const OperatorEvent& event) override {
    const auto matrix = matrixOf_.find(event.node);
    if (matrix != matrixOf_.end())
      seen[matrix->second].add(event.inputs[0].as<float>(), event.inputs[1].shape()[1]);
  }

  std::vector<SeenInputs> seen;

 private:
  std::map<NodeRef, size_t> matrixOf_;
};

std::string holdNameOf(NodeRef node) { return fmt::format("@{}:{}", node.graph, node.node); }

class BlockQuantizer {
 public:
  BlockQuantizer(const ModelPtr& model, const TrialSetup* setup, const QuantizeRequest& request)
      : model_(model),
        request_(request),
        matrices_(matricesOf(*model)),
        outcome_{.result = {}, .recipe = request.recipe} {
    require(!matrices_.empty(), "it has no float weights in a FULLY_CONNECTED or an embedding");
    if (!setup) return;
    stop_ = setup->stop;
    text_.emplace(*setup, model);
    require(text_->size() >= kFewestTokens, "there are {}, and it takes at least {}",
            plural(text_->size(), "token"), kFewestTokens);
    outcome_.records = text_->size();
    outcome_.heldOut = std::min(text_->size() / 4, kMostHeldOut);
    exact_ = text_->logitsOf(nullptr, fitted(), text_->size());
    outcome_.floatAccuracy = standingOf(exact_).accuracy;
  }

  Quantized run() && {
    require(text_ || !request_.recipe.has(Repair::Round), "the recipe's rounding needs tokens");
    require(text_ || !request_.mostDrop, "a largest drop needs tokens to be measured on");
    Packings plain = packAll({});
    tryStep(fmt::format("Round to 4 bits in blocks of {}", kWeightsInBlock), std::move(plain));
    if (text_ && (request_.repairs || request_.recipe.has(Repair::Round))) compensate();
    if (text_ && request_.repairs) raiseSensitive();
    if (!text_) {
      notices_.emplace_back(
          "without --tokens or --prompt, each weight is rounded by itself, and nothing is "
          "measured");
    }
    outcome_.result = withPackings(*model_, matrices_, packings_);
    std::ranges::move(notices_, std::back_inserter(outcome_.result.notices));
    double all = 0;
    for (const auto& [index, packed] : packings_) {
      if (!matrices_[index].canBeInBlocks) continue;
      all += sizeOf(index);
      if (packed.scales.data) outcome_.share.macs += sizeOf(index);
    }
    outcome_.share.macs /= std::max(all, 1.0);
    if (request_.mostDrop) outcome_.drop = 1 - *kept_.agreement;
    return std::move(outcome_);
  }

 private:
  int64_t fitted() const { return text_->size() - outcome_.heldOut; }
  double sizeOf(size_t index) const { return static_cast<double>(matrices_[index].reals.count()); }
  void announce(const std::string& step) const {
    if (request_.announce) request_.announce(step);
  }

  Precision precisionOf(size_t index) const {
    const std::vector<NodeRef>& readers = matrices_[index].readers;
    for (const auto& [name, hold] : outcome_.recipe.holds) {
      require(hold.precision == Precision::Float || hold.precision == Precision::Dynamic,
              "beside block4, an operator is held at float or at dynamic");
      const bool isMeant = name.starts_with('@')
                               ? std::ranges::count(readers, name, holdNameOf) > 0
                               : std::ranges::count(readers, findOperator(*model_, name)) > 0;
      if (isMeant) return hold.precision;
    }
    return matrices_[index].canBeInBlocks ? Precision::Block4 : Precision::Dynamic;
  }

  /// `seen` is by matrix, or empty.
  Packings packAll(const std::vector<SeenInputs>& seen) const {
    Packings packings;
    for (size_t i = 0; i < matrices_.size(); ++i) {
      throwIfCancelled(stop_);
      const Value& reals = matrices_[i].reals;
      if (precisionOf(i) == Precision::Dynamic) packings[i] = inBytes(reals);
      if (precisionOf(i) == Precision::Block4)
        packings[i] = seen.empty() ? inBlocks(reals) : inBlocks(reals, seen[i]);
    }
    return packings;
  }

  ModelPtr modelWith(const Packings& packings) const {
    return std::make_shared<Model>(withPackings(*model_, matrices_, packings).model);
  }

  /// Of the logits at the positions that are held out.
  Standing standingOf(const std::vector<Value>& logits) const {
    const auto topOf = [](const Value& row) {
      return std::ranges::max_element(row.as<float>()) - row.as<float>().begin();
    };
    ErrorSums errors;
    double right = 0;
    double same = 0;
    for (int64_t i = 0; i < std::ssize(logits); ++i) {
      errors += centredErrors(logits[i].as<float>(), exact_[i].as<float>());
      right += topOf(logits[i]) == text_->tokenAt(fitted() + i + 1) ? 1 : 0;
      same += topOf(logits[i]) == topOf(exact_[i]) ? 1 : 0;
    }
    const auto count = static_cast<double>(logits.size());
    return {{std::pow(10, -errors.sqnr() / 10)}, right / std::max(count - 1, 1.0), same / count};
  }

  /// Keeps the packings if they are the first, no worse, or the recipe's own.
  bool tryStep(const std::string& title, Packings packings) {
    announce(title);
    if (text_) {
      QuantizeStep step{title,
                        standingOf(text_->logitsOf(modelWith(packings), fitted(), text_->size()))};
      step.gainDb = outcome_.steps.empty() ? 0 : step.standing.db() - kept_.db();
      step.isKept = step.gainDb >= 0 || !request_.repairs;
      if (step.isKept && request_.keepsStepModels)
        step.result = std::make_shared<PassResult>(withPackings(*model_, matrices_, packings));
      outcome_.steps.push_back(step);
      if (!step.isKept) return false;
      kept_ = step.standing;
    }
    packings_ = std::move(packings);
    return true;
  }

  void compensate() {
    announce("Watch the layers' inputs");
    InputWatcher watcher(matrices_);
    text_->logitsOf(nullptr, 0, fitted(), &watcher, false);
    if (tryStep("Compensate rounding errors", packAll(watcher.seen)))
      outcome_.recipe.repairs.insert(Repair::Round);
  }

  /// The divergence that each layer causes by itself, for each of its weights, decides.
  void raiseSensitive() {
    announce("Measure each layer's sensitivity");
    const int64_t end = std::min(fitted(), kProbedTokens);
    const std::vector<Value> exact = text_->logitsOf(nullptr, 0, end);
    std::vector<std::pair<double, size_t>> harms;
    double room = 0;
    double total = 0;
    for (const auto& [index, packed] : packings_) {
      if (!packed.scales.data) continue;
      const std::vector<Value> logits = text_->logitsOf(modelWith({{index, packed}}), 0, end);
      double harm = 0;
      for (int64_t i = 0; i < end; ++i)
        harm += divergenceOf(logits[i].as<float>(), exact[i].as<float>());
      harms.emplace_back(harm / sizeOf(index), index);
      room += kShareInBytes * sizeOf(index);
      total += harm;
    }
    std::ranges::sort(harms, std::greater());
    Packings raised = packings_;
    std::map<std::string, Recipe::Hold> holds;
    for (const auto& [harm, index] : harms) {
      for (const NodeRef reader : matrices_[index].readers) {
        if (total > 0 && std::isfinite(total))
          outcome_.sensitivity[reader] = harm * sizeOf(index) / total;
      }
      if (sizeOf(index) > room) continue;
      room -= sizeOf(index);
      raised[index] = inBytes(matrices_[index].reals);
      holds[holdNameOf(matrices_[index].readers[0])] = {Precision::Dynamic};
    }
    const std::string title = fmt::format("Leave {} at 8 bits", plural(std::ssize(holds), "layer"));
    if (!holds.empty() && tryStep(title, std::move(raised))) outcome_.recipe.holds.merge(holds);
  }

  const ModelPtr& model_;
  const QuantizeRequest& request_;
  std::stop_token stop_;
  std::vector<SharedMatrix> matrices_;
  std::optional<Text> text_;
  std::vector<Value> exact_;
  Packings packings_;
  Standing kept_;
  Quantized outcome_;
  std::vector<std::string> notices_;
};

}  // namespace

Quantized quantizeInBlocks(const ModelPtr& model, const TrialSetup* setup,
                           const QuantizeRequest& request) {
  const Recipe& recipe = request.recipe;
  require(!setup || setup->records->prompt(),
          "block4 learns from --tokens or --prompt, not --input");
  require(recipe.inputType == DType::Float32 && recipe.outputType == DType::Float32,
          "block4 leaves the ports as they are");
  return BlockQuantizer(model, setup, request).run();
}

}  // namespace cs
