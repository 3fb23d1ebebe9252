#include "core/diagnose/match/name_hints.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "core/analysis/model_facts.h"
#include "core/base/text.h"

namespace cs {
namespace {

using Trust = Hint::Trust;
using Words = std::vector<std::string>;

/// What is left of a name once it has been a file's: "a/b:0" and "a_b_0" give the same.
std::string nameKey(std::string_view name) {
  std::string key(name);
  std::ranges::replace_if(key, [](unsigned char c) { return std::ispunct(c) || c == ' '; }, '_');
  return key;
}

Words splitAt(std::string_view text, std::string_view marks) {
  Words words;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(marks));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

Words partsOf(std::string_view name) { return splitAt(lowerCase(nameKey(name)), "_"); }

std::optional<int32_t> numberIn(const std::string& word) {
  int32_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// The keys of the words in a log's label, any of which may be a tensor's name. A number counts
/// layers or elements, whatever a tensor may be called.
Words wordKeys(std::string_view label) {
  Words keys;
  for (std::string& word : splitAt(label, " \t,=()[]'\"")) {
    if (word.ends_with(':')) word.pop_back();
    if (!word.empty() && !numberIn(word)) keys.push_back(nameKey(word));
  }
  return keys;
}

bool contains(const Words& whole, const Words& part) {
  return !std::ranges::search(whole, part).empty();
}

/// What the signatures of its subgraph call the inputs and outputs.
std::vector<Signature::Entry> aliasesOf(const DataFlow& flow) {
  std::vector<Signature::Entry> aliases;
  for (const Signature& signature : flow.model().signatures) {
    if (signature.graph != flow.index()) continue;
    for (const auto* entries : {&signature.inputs, &signature.outputs}) {
      std::ranges::copy_if(*entries, std::back_inserter(aliases),
                           [&](const auto& entry) { return flow.varies(entry.tensor); });
    }
    break;
  }
  return aliases;
}

}  // namespace

NameHints::NameHints(const DataFlow& ours, const Reference& reference, const DataFlow* theirs)
    : ours_(ours),
      reference_(reference),
      theirs_(theirs),
      varying_(ours.graph().inputs),
      hints_(ours.graph().tensors.size()),
      isNamed_(reference.tensors.size()) {
  varying_.insert(varying_.end(), ours.computed().begin(), ours.computed().end());
  matchWholeNames();
  if (theirs) {
    matchOrigins();
    return;
  }
  for (int32_t i = 0; i < std::ssize(isNamed_); ++i) {
    if (!isNamed_[i]) matchLabel(i);
  }
  matchNamesInsideNames();
}

void NameHints::add(TensorId tensor, int32_t reference, PairedBy how, Trust trust) {
  if (!ours_.varies(tensor)) return;
  hints_[tensor].push_back({reference, how, trust});
  if (trust == Trust::Named) isNamed_[reference] = true;
}

void NameHints::matchWholeNames() {
  struct Bearers {
    std::vector<TensorId> ours;
    std::vector<int32_t> theirs;
  };
  enum class Spelling : uint8_t { Exact, AsFile, AsWordInLog };
  std::vector<Signature::Entry> names;
  for (const TensorId id : varying_) names.push_back({ours_.graph().tensors[id].name, id});
  for (const Signature::Entry& alias : aliasesOf(ours_)) {
    if (alias.name != ours_.graph().tensors[alias.tensor].name) names.push_back(alias);
  }
  std::vector<bool> isUsed(isNamed_.size());
  for (const Spelling spelling : {Spelling::Exact, Spelling::AsFile, Spelling::AsWordInLog}) {
    const auto keyOf = [&](const std::string& name) {
      return spelling == Spelling::Exact ? name : nameKey(name);
    };
    std::map<std::string, Bearers> bearersOf;
    for (const auto& [name, id] : names) {
      if (hints_[id].empty()) bearersOf[keyOf(name)].ours.push_back(id);
    }
    for (int32_t i = 0; i < std::ssize(isUsed); ++i) {
      const ReferenceTensor& tensor = reference_.tensors[i];
      if (!tensor.value || isUsed[i]) continue;
      if (spelling != Spelling::AsWordInLog) {
        bearersOf[keyOf(tensor.name)].theirs.push_back(i);
      } else if (tensor.isPrinted()) {
        for (const std::string& key : wordKeys(tensor.name)) bearersOf[key].theirs.push_back(i);
      }
    }
    for (const auto& [name, bearers] : bearersOf) {
      if (name.empty() || bearers.ours.size() != 1 || bearers.theirs.size() != 1) continue;
      const TensorId id = bearers.ours[0];
      const int32_t index = bearers.theirs[0];
      if (isUsed[index]) continue;
      isUsed[index] = true;
      const Node* own = ours_.producer(id);
      const Node* other = theirs_ ? theirs_->producer(index) : own;
      const bool isSameWork = own == other || (own && other && own->code == other->code);
      add(id, index, PairedBy::Name, isSameWork ? Trust::Named : Trust::Slight);
    }
  }
}

/// "tensor 7", "node 3 CONV_2D", "output 1".
void NameHints::matchLabel(int32_t reference) {
  const Graph& graph = ours_.graph();
  const Words words = partsOf(reference_.tensors[reference].name);
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const int32_t number = i + 1 < words.size() ? numberIn(words[i + 1]).value_or(-1) : -1;
    const bool isInput = word == "input" || word == "inputs";
    if (isInput || word == "output" || word == "outputs") {
      // In "conv1 output" and "node 3 input", it is a layer's.
      const bool standsAlone =
          i + (number < 0 ? 1 : 2) == words.size() &&
          (i == 0 || reference_.tensors[reference].name.find(": " + word) != std::string::npos);
      const std::vector<TensorId>& ports = isInput ? graph.inputs : graph.outputs;
      const size_t port = ports.size() == 1 ? 0 : std::max(number, 0);
      if (port < ports.size())
        add(ports[port], reference, PairedBy::Name, standsAlone ? Trust::Twin : Trust::None);
    } else if (number >= 0 && (word == "tensor" || word == "t")) {
      // It may only count the dump's tensors, so it vouches for nothing.
      add(number, reference, PairedBy::Index, Trust::Fair);
    } else if (number >= 0 && number < std::ssize(graph.nodes) &&
               (word == "node" || word == "op" || word == "operator" || word == "layer")) {
      const Node& node = graph.nodes[number];
      const bool hasType = contains(words, partsOf(operatorName(node)));
      add(node.output(), reference, PairedBy::Index,
          hasType           ? Trust::Twin
          : word == "layer" ? Trust::None
                            : Trust::Fair);
    }
  }
}

/// Converters join the names of the layers that they fuse: "net/conv1/Relu;net/conv1/BiasAdd".
void NameHints::matchNamesInsideNames() {
  constexpr size_t kMostBearers = 64;
  if (std::ranges::count(isNamed_, false) == 0) return;
  std::unordered_map<std::string, std::vector<TensorId>> bearersOf;
  for (const TensorId id : varying_) {
    for (const std::string& part : partsOf(ours_.graph().tensors[id].name)) {
      std::vector<TensorId>& bearers = bearersOf[part];
      if (bearers.empty() || bearers.back() != id) bearers.push_back(id);
    }
  }
  for (int32_t i = 0; i < std::ssize(isNamed_); ++i) {
    const Words parts = isNamed_[i] ? Words() : partsOf(reference_.tensors[i].name);
    if (std::ranges::all_of(parts, [](const auto& part) { return numberIn(part).has_value(); }))
      continue;
    const auto rarest = std::ranges::min_element(
        parts, {}, [&](const std::string& part) { return bearersOf[part].size(); });
    if (bearersOf[*rarest].size() > kMostBearers) continue;
    for (const TensorId id : bearersOf[*rarest]) {
      const std::string_view name = ours_.graph().tensors[id].name;
      if (!contains(partsOf(name), parts)) continue;
      // The last of the fused layers comes first, and gives the result.
      const bool isLast = contains(partsOf(name.substr(0, name.find(';'))), parts);
      add(id, i, PairedBy::Name, isLast ? Trust::Fair : Trust::Slight);
    }
  }
}

void NameHints::matchOrigins() {
  const auto originNames = [](const DataFlow& flow, TensorId tensor) {
    Words names;
    const Node& node = *flow.producer(tensor);
    for (const uint32_t origin : node.origins) {
      const std::string_view name = nameOfOrigin(flow.model(), origin);
      if (node.output() == tensor && !name.empty()) names.emplace_back(name);
    }
    return names;
  };
  // Where operators were fused or split, the last of each side gives the common result.
  const std::vector<TensorId>& theirs = theirs_->computed();
  std::map<std::string, int64_t> lastDoing;
  for (int64_t i = 0; i < std::ssize(theirs); ++i) {
    for (const std::string& name : originNames(*theirs_, theirs[i])) lastDoing[name] = i;
  }
  std::map<int64_t, TensorId> lastGiving;
  for (const TensorId id : ours_.computed()) {
    int64_t last = -1;
    for (const std::string& name : originNames(ours_, id)) {
      if (const auto found = lastDoing.find(name); found != lastDoing.end())
        last = std::max(last, found->second);
    }
    if (last >= 0) lastGiving[last] = id;
  }
  for (const auto& [position, id] : lastGiving) {
    if (std::ranges::count(hints_[id], theirs[position], &Hint::reference) > 0) continue;
    const bool adapts = operatorOf(*ours_.producer(id)).has(Trait::Adapts);
    add(id, theirs[position], PairedBy::Origin, adapts ? Trust::None : Trust::Fair);
  }
}

}  // namespace cs
