#include "core/run/generation/generation.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/compute/float_vectors.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Kind = Feed::Kind;

std::vector<Turn::Candidate> candidatesIn(std::span<const float> logits) {
  constexpr size_t kCandidates = 8;
  std::vector<float> shares(logits.size());
  softmax(logits, 1, shares.data());
  if (std::ranges::any_of(shares, [](float share) { return std::isnan(share); })) return {};
  Ints order(logits.size());
  std::iota(order.begin(), order.end(), 0);
  const auto best = std::span(order).first(std::min(kCandidates, order.size()));
  std::ranges::partial_sort(order, order.begin() + std::ssize(best), [&](int64_t a, int64_t b) {
    return logits[a] != logits[b] ? logits[a] > logits[b] : a < b;
  });
  std::vector<Turn::Candidate> candidates;
  for (const int64_t token : best) candidates.push_back({token, shares[token]});
  return candidates;
}

/// A mask with a row for each token lets each see those up to itself, and one with a single row all
/// up to `end`. Real numbers are added to scores, and other types are 1 where a token is seen.
Value maskFor(const TensorType& type, int64_t first, int64_t width, int64_t end, bool slides) {
  // LiteRT-LM's number: a sum with a score does not overflow.
  constexpr float kHidden = -0.7F * FLT_MAX;
  const bool isAdded = isFloat(type.dtype) || type.isQuantized();
  const int64_t length = type.dim(-1);
  const bool hasRows = type.rank() > 1 && type.dim(-2) == width;
  std::vector<float> numbers(type.count(), isAdded ? kHidden : 0);
  for (int64_t row = 0; row * length < type.count(); ++row) {
    const int64_t seen = std::min(hasRows ? first + row % width + 1 : end, length);
    std::fill_n(&numbers[row * length + (slides ? length - seen : 0)], seen, isAdded ? 0 : 1);
  }
  const Value reals = Value::of(type.shape, numbers);
  return isAdded ? encodedAs(reals, type) : cast(reals, type.dtype);
}

/// The newest entries of the cache and then the output, or of an output that holds both.
Value slid(const Value& cache, const Value& output, int64_t axis) {
  const auto [outer, length, inner] = splitAt(cache.shape(), axis);
  require(output.type().rank() == cache.type().rank() &&
              output.count() == outer * output.shape()[axis] * inner,
          "{} cannot follow a cache of {}", formatType(output.type()), formatType(cache.type()));
  const int64_t entry = inner * elementSize(cache.dtype());
  const int64_t given = output.shape()[axis];
  const int64_t fresh = std::min(given, length);
  Value result = Value::allocate(cache.sharedType());
  std::byte* next = result.writableBytes();
  for (int64_t i = 0; i < outer; ++i) {
    next = std::copy_n(cache.bytes().data() + (i * length + fresh) * entry,
                       (length - fresh) * entry, next);
    next =
        std::copy_n(output.bytes().data() + ((i + 1) * given - fresh) * entry, fresh * entry, next);
  }
  return result;
}

}  // namespace

std::string Turn::describe() const {
  return end == first + 1 ? fmt::format("token {}", first)
                          : fmt::format("tokens {} to {}", first, end - 1);
}

Generation::Generation(LanguageModelPtr model, Course course)
    : model_(std::move(model)),
      course_(std::make_shared<Course>(std::move(course))),
      tokens_(course_->prompt) {
  require(std::ssize(tokens_) <= model_->capacity(), "the prompt has {}, and the {} only {}",
          plural(std::ssize(tokens_), "token"), model_->rereads() ? "model takes" : "cache holds",
          model_->capacity());
  for (const Feed& feed : model_->decode().feeds) {
    if (feed.kind == Kind::Carried) caches_[feed.name] = Value::zeros(feed.type);
  }
  planTurn(0);
}

Generation::Course Generation::courseOf(const LanguageModel& model,
                                        const GenerationRequest& request) {
  require(request.steps >= 0 && request.steps <= limits::kTokens, "the steps are from 0 to {}",
          limits::kTokens);
  Course course{model.promptOf(request), request.steps};
  course.prefilled = std::ssize(course.prompt) - 1;
  for (const TokenStage& prefill : model.prefills()) course.prefillWidths.push_back(prefill.width);
  return course;
}

void Generation::planTurn(int64_t first) {
  turn_ = {&model_->decode(), first, first + 1};
  const int64_t left = course_->prefilled - first;
  if (model_->rereads() && left > 0) turn_.end += left;
  for (const TokenStage& prefill : model_->prefills()) {
    // Padding is harmless only where later tokens are written over it.
    const bool fits = first + prefill.width <= model_->capacity() &&
                      (prefill.width <= left || prefill.find(Kind::Positions));
    if (left <= 0 || !fits || std::ranges::count(course_->prefillWidths, prefill.width) == 0)
      continue;
    turn_ = {&prefill, first, first + std::min(prefill.width, left)};
    if (prefill.width >= left) break;
  }
  makeInputs();
}

void Generation::makeInputs() {
  const int64_t width = turn_.stage->width;
  const int64_t first = model_->rereads() ? 0 : turn_.first;
  Ints padded(tokens_.begin() + first, tokens_.begin() + turn_.end);
  padded.resize(width);
  const auto inputFor = [&](const Feed& feed) {
    switch (feed.kind) {
      case Kind::Tokens: return fromIntegers(feed.type, padded);
      case Kind::Embeddings: return model_->embed(feed, padded);
      case Kind::Positions: {
        Ints positions(feed.type.count());
        std::iota(positions.begin(), positions.end(), first);
        return fromIntegers(feed.type, positions);
      }
      case Kind::Mask: return maskFor(feed.type, first, width, turn_.end, model_->slides());
      case Kind::Carried:
        if (caches_.contains(feed.name)) return encodedAs(caches_.at(feed.name), feed.type);
        break;
      case Kind::Zeros: break;
    }
    return Value::zeros(feed.type);
  };
  inputs_.clear();
  std::ranges::transform(turn_.stage->feeds, std::back_inserter(inputs_), inputFor);
}

Value Generation::logitsIn(std::span<const Value> outputs) const {
  if (turn_.stage != &model_->decode()) return {};
  return dequantize(outputs[*turn_.stage->logits])
      .reshaped({turn_.stage->width, model_->vocabulary()})
      .entry(model_->rereads() ? turn_.end - 1 : 0);
}

GenerationPtr Generation::after(std::span<const Value> outputs) const {
  const auto next = std::make_shared<Generation>(*this);
  for (const Feed& feed : turn_.stage->feeds) {
    if (feed.kind != Kind::Carried) continue;
    const Value output = encodedAs(outputs[feed.output], feed.type);
    next->caches_[feed.name] = feed.slides ? slid(caches_.at(feed.name), output, *feed.tokenAxis)
                                           : output.reshaped(feed.type.shape);
  }
  Turn& turn = next->turn_;
  if (const Value logits = logitsIn(outputs)) turn.candidates = candidatesIn(logits.as<float>());
  next->done_.push_back(std::make_shared<Turn>(turn));
  if (turn.end == std::ssize(tokens_)) {
    const bool adds = course_->steps > 0 && !turn.candidates.empty();
    if (adds) next->tokens_.push_back(turn.candidates[0].token);
    next->ending_ = std::ssize(next->added()) == course_->steps ? Ending::Steps
                    : !adds                                     ? Ending::Nan
                    : model_->isStop(next->tokens_.back())      ? Ending::StopToken
                    : turn.end == model_->capacity()            ? Ending::FullCache
                                                                : Ending::None;
  }
  if (!next->isOver()) next->planTurn(turn.end);
  return next;
}

Generation Generation::withCaches(const Caches& others) const {
  Generation copy = *this;
  for (auto& [name, cache] : copy.caches_) {
    const auto other = others.find(name);
    if (other != others.end() && other->second.shape() == cache.shape())
      cache = encodedAs(other->second, cache.type());
  }
  copy.makeInputs();
  return copy;
}

std::string Generation::remark() const {
  const std::string count = plural(std::ssize(added()), "token");
  if (ending_ == Ending::StopToken) return fmt::format("the model ends its text after {}", count);
  if (ending_ == Ending::Nan)
    return fmt::format("the logits after {} hold NaN or infinity", turn_.describe());
  if (ending_ != Ending::FullCache) return {};
  return fmt::format("it ends after {}, since the model holds no more than {} in all", count,
                     model_->capacity());
}

}  // namespace cs
