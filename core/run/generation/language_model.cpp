#include "core/run/generation/language_model.h"

#include <algorithm>
#include <mutex>

#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/format/bundles.h"
#include "core/format/model_file.h"
#include "core/ir/convert.h"
#include "core/run/runner.h"

namespace cs {
namespace {

using Kind = Feed::Kind;

bool isPrefill(const std::string& key) { return key.starts_with("prefill"); }

void requireWiresUsed(const Model& model, const TokenStage& stage, const std::vector<Wire>& wires) {
  const Graph& graph = model.graphs[stage.entry.graph];
  for (const Wire& wire : wires) {
    std::vector<std::string> names;
    bool isUsed = false;
    for (const Feed& feed : stage.feeds) {
      isUsed |= matchesWildcards(feed.name, wire.input) ||
                graph.tensors[stage.entry.inputs[names.size()].tensor].name == wire.input;
      names.push_back(printable(feed.name));
    }
    require(isUsed, "there is no input '{}' to wire; the inputs are {}", printable(wire.input),
            join(names));
  }
}

void requireSameCaches(const TokenStage& prefill, const TokenStage& decode) {
  for (const Feed& cache : decode.feeds) {
    const Feed* filled = prefill.findCarried(cache.name);
    require(cache.kind != Kind::Carried ||
                (filled && !filled->slides && filled->type.shape == cache.type.shape),
            "signature {} does not fill '{}' as {}", printable(prefill.signature),
            printable(cache.name), formatType(cache.type));
  }
}

}  // namespace

std::string decodeSignatureOf(const Model& model, const std::string& chosen) {
  if (!chosen.empty() && !isPrefill(chosen)) return chosen;
  std::string found = chosen;
  for (const Signature& each : model.signatures) {
    if (each.key == "decode") return each.key;
    if (each.key.starts_with("decode") && found == chosen) found = each.key;
  }
  return found;
}

bool looksLikeLanguageModel(const Model& model) try {
  return pairPorts(model, decodeSignatureOf(model), {}).find(Kind::Carried) || hasState(model);
} catch (const Error&) {
  return false;
}

class LanguageModel::Embedder {
 public:
  explicit Embedder(Model model) : program_(std::make_shared<Model>(std::move(model))) {
    const EntryPoint entry = entryPoint(program_.model());
    require(entry.inputs.size() == 1 && !entry.outputs.empty(), "it does not take tokens alone");
    input_ = program_.model().graphs[0].tensors[entry.inputs[0].tensor].type;
    require(isInteger(input_.dtype) && input_.count() == 1, "it takes {}, and not one token",
            formatType(input_));
  }

  Value of(int64_t token) {
    const std::scoped_lock lock(mutex_);
    return dequantize(Interpreter(program_).run(0, {fromIntegers(input_, Ints{token})})[0]);
  }

 private:
  std::mutex mutex_;
  Program program_;
  TensorType input_;
};

LanguageModel::LanguageModel(ModelPtr model, const std::string& signature,
                             const GenerationRequest& request)
    : model_(std::move(model)),
      decode_(pairPorts(*model_, decodeSignatureOf(*model_, signature), request)) {
  requireWiresUsed(*model_, decode_, request.wires);
  const bool remembers = decode_.find(Kind::Carried) || hasState(*model_);
  require(remembers != rereads(), "it takes {} at a time, and has {} cache",
          plural(decode_.width, "token"), remembers ? "a" : "no");
  findLimits();
  findPrefills(request);
  readTokenizer(request.tokenizer);
  for (const Feed& feed : decode_.feeds) {
    if (feed.kind != Kind::Embeddings) continue;
    const auto& bundle = model_->file.bundle;
    require(bundle != nullptr, "the input '{}' takes embeddings, which only a bundle can make",
            printable(feed.name));
    std::string name =
        feed.name == "embeddings" ? "tf_lite_embedder" : "tf_lite_per_layer_embedder";
    embedders_[feed.name] = withContext(name, [&] {
      return std::make_shared<Embedder>(
          parseModel(bundle->sections[findModelSection(*bundle, name)].bytes.readAll()));
    });
  }
}

void LanguageModel::findLimits() {
  require(decode_.logits.has_value(), "no output holds the logits; name one with --logits");
  const Graph& graph = model_->graphs[decode_.entry.graph];
  const TensorType& logits = graph.tensors[decode_.entry.outputs[*decode_.logits].tensor].type;
  requireSaneType(logits);
  vocabulary_ = logits.rank() > 0 ? logits.dim(-1) : 0;
  require(vocabulary_ > 1 && logits.count() == vocabulary_ * decode_.width,
          "the logits are {}, and not a row for each token; name others with --logits",
          formatType(logits));

  capacity_ = rereads() ? decode_.width : limits::kTokens;
  for (const Feed& feed : decode_.feeds) {
    if (feed.kind == Kind::Mask) capacity_ = std::min(capacity_, feed.type.dim(-1));
  }
  // Of caches of several lengths, the shorter ones are rings for layers that look less far back.
  int64_t longest = 0;
  for (const Feed& feed : decode_.feeds) {
    if (feed.tokenAxis)
      longest = std::max(longest, feed.type.dim(*feed.tokenAxis) + (feed.slides ? 1 : 0));
  }
  for (const Node& node : graph.nodes) {
    const bool keepsCache = node.isCustom("odml.update_kv_cache") && graph.hasTensor(node.output());
    if (keepsCache && graph.tensors[node.output()].type.rank() == 4)
      longest = std::max(longest, graph.tensors[node.output()].type.dim(1));
  }
  if (longest > 1) capacity_ = std::min(capacity_, longest);
}

void LanguageModel::findPrefills(const GenerationRequest& request) {
  if (request.prefill == GenerationRequest::kNoPrefill) return;
  std::vector<std::string> keys{request.prefill};
  if (request.prefill.empty()) {
    keys.clear();
    for (const Signature& each : model_->signatures) {
      if (isPrefill(each.key) && !rereads() && !slides()) keys.push_back(each.key);
    }
  }
  try {
    for (const std::string& key : keys)
      requireSameCaches(prefills_.emplace_back(pairPorts(*model_, key, request)), decode_);
  } catch (const Error& error) {
    fail("{}. --prefill none does without it", error.what());
  }
  std::ranges::stable_sort(prefills_, {}, &TokenStage::width);
}

void LanguageModel::readTokenizer(const std::string& path) {
  const auto& bundle = model_->file.bundle;
  const Bundle::Section* own =
      bundle ? bundle->find(Bundle::Section::Content::SentencePiece) : nullptr;
  if (!path.empty() || own) {
    withContext(path.empty() ? "the bundle's tokenizer" : path, [&] {
      tokenizer_.emplace((path.empty() ? own->bytes : ByteSource::open(path)).readAll());
    });
  }
  const SpecialTokens special = bundle ? specialTokensOf(*bundle) : SpecialTokens();
  const auto idsOf = [&](const SpecialTokens::Token& token) {
    return token.ids.empty() && tokenizer_ ? tokenizer_->spelled(token.text) : token.ids;
  };
  if (special.start) start_ = idsOf(*special.start);
  if (!special.start && tokenizer_ && tokenizer_->start() >= 0) start_ = {tokenizer_->start()};
  for (const SpecialTokens::Token& stop : special.stops) {
    if (const Ints ids = idsOf(stop); ids.size() == 1) stops_.push_back(ids[0]);
  }
  if (tokenizer_) stops_.push_back(tokenizer_->end());
}

bool LanguageModel::slides() const { return std::ranges::any_of(decode_.feeds, &Feed::slides); }

Ints LanguageModel::promptOf(const GenerationRequest& request) const {
  Ints prompt = request.tokens;
  if (prompt.empty() && !request.prompt.empty()) {
    require(hasTokenizer(),
            "a prompt in words needs a SentencePiece model, and none comes with this one; give "
            "--tokenizer, or the tokens' numbers");
    prompt = start_;
    std::ranges::copy(tokenizer_->encode(request.prompt), std::back_inserter(prompt));
  }
  require(!prompt.empty(), "the prompt is empty");
  for (size_t i = 0; i < prompt.size(); ++i) {
    require(prompt[i] >= 0 && prompt[i] < vocabulary_,
            "token {} of the prompt is {}, which is outside the vocabulary of 0 to {}", i,
            prompt[i], vocabulary_ - 1);
  }
  return prompt;
}

bool LanguageModel::isStop(int64_t token) const { return std::ranges::count(stops_, token) > 0; }

std::string LanguageModel::textOf(std::span<const int64_t> tokens) const {
  return tokenizer_ ? tokenizer_->decode(tokens) : "";
}

std::string LanguageModel::pieceOf(int64_t token) const {
  const std::optional<std::string> piece = tokenizer_ ? tokenizer_->pieceOf(token) : std::nullopt;
  return piece ? printable(*piece) : std::to_string(token);
}

std::string LanguageModel::describe(int64_t token) const {
  if (token < 0) return "NaN";
  const std::string number = std::to_string(token);
  return tokenizer_ ? fmt::format("'{}' ({})", pieceOf(token), number) : number;
}

Value LanguageModel::embed(const Feed& feed, std::span<const int64_t> tokens) const {
  const auto embedder = embedders_.find(feed.name);
  require(embedder != embedders_.end(), "nothing makes the input '{}'", printable(feed.name));
  std::vector<Value> rows;
  for (const int64_t token : tokens) rows.push_back(embedder->second->of(token));
  const Value all = stack(rows);
  require(all.count() == feed.type.count(), "the input '{}' takes {}, and its embedder gives {}",
          printable(feed.name), formatType(feed.type), formatType(rows[0].type()));
  return encodedAs(all.reshaped(feed.type.shape), feed.type);
}

}  // namespace cs
