#include "core/ops/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/ir/options.gen.h"
#include "core/ops/families/families.h"

namespace cs {
namespace {

/// In the order of OperandKind.
constexpr std::string_view kKindSigns = " *+#@";

std::vector<Role> parseRoles(std::string_view text) {
  std::vector<Role> roles;
  while (!text.empty()) {
    std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    const size_t sign = kKindSigns.find(word[0]);
    const bool isData = sign == std::string_view::npos;
    word.remove_prefix(isData ? 0 : 1);
    roles.push_back({word.substr(0, word.find_first_of("?.")),
                     isData ? OperandKind::Data : static_cast<OperandKind>(sign),
                     word.find('?') != std::string_view::npos, word.ends_with("...")});
  }
  return roles;
}

std::string roleAt(const std::vector<Role>& roles, size_t index, std::string_view fallback) {
  if (index < roles.size() && !roles[index].repeats) return std::string(roles[index].name);
  if (roles.empty() || !roles.back().repeats) return fmt::format("{} {}", fallback, index);
  return fmt::format("{} {}", roles.back().name, index - (roles.size() - 1));
}

std::string_view variantOf(const Node& node) {
  if (node.code == Op::Custom) return node.customCode;
  const bool isBasicLstm =
      node.code == Op::Lstm && node.options.as<LSTMOptions>().kernelType == LSTMKernelType::Basic;
  return isBasicLstm ? ops::kBasicLstm : std::string_view();
}

}  // namespace

std::string_view nameOf(Category category) {
  constexpr std::string_view kNames[kCategoryCount] = {
      "Convolution", "Matrix",     "Recurrent",    "Pooling",   "Normalization",
      "Activation",  "Arithmetic", "Logic",        "Reduction", "Shape",
      "Indexing",    "Conversion", "Control flow", "Other"};
  return kNames[static_cast<int>(category)];
}

OpEntry::OpEntry(const OpDef& def)
    : OpDef(def), inputRoles(parseRoles(def.inputs)), outputRoles(parseRoles(def.outputs)) {
  if (has(Trait::MovesData)) scaling = Scaling::Shared;
}

std::string OpEntry::inputRole(size_t index) const { return roleAt(inputRoles, index, "input"); }
std::string OpEntry::outputRole(size_t index) const { return roleAt(outputRoles, index, "output"); }

OperandKind OpEntry::kindOf(size_t input) const {
  if (input < inputRoles.size()) return inputRoles[input].kind;
  return !inputRoles.empty() && inputRoles.back().repeats ? inputRoles.back().kind
                                                          : OperandKind::Data;
}

size_t OpEntry::find(OperandKind kind) const {
  const auto found = std::ranges::find(inputRoles, kind, &Role::kind);
  return found == inputRoles.end() ? SIZE_MAX : found - inputRoles.begin();
}

bool OpEntry::mayLackData(size_t input) const {
  // A recurrent layer's state must be declared a variable.
  return has(Trait::HasState) ||
         (kindOf(input) == OperandKind::State && category != Category::Recurrent);
}

const std::vector<OpEntry>& allOperators() {
  static const std::vector<OpEntry> table = [] {
    using namespace ops;
    std::vector<OpEntry> operators;
    for (const Family family :
         {activations(),    arithmetic(),  attention(),   audioFeatures(), audioSpectra(),
          audioStreams(),   controlFlow(), conversions(), convolutions(),  decompression(),
          detection(),      gathers(),     generators(),  joins(),         languageModels(),
          logic(),          lstm(),        lstmBasic(),   math(),          matrices(),
          normalizations(), paddings(),    pooling(),     randomNumbers(), rearrangements(),
          recurrent(),      reductions(),  reshapes(),    resizes(),       resources(),
          scatters(),       searches(),    segments(),    signals(),       slices(),
          softmaxes(),      svdf(),        tensorLists(), text(),          transposedConvolutions(),
          viewOnly()}) {
      for (const OpDef& def : family) operators.emplace_back(def);
    }
    return operators;
  }();
  return table;
}

const OpEntry& operatorOf(const Node& node) {
  using Key = std::pair<Op, std::string_view>;
  static const OpEntry unknown(
      {.code = kMissingOp, .inputs = "input?...", .outputs = "output?..."});
  static const auto index = [] {
    std::map<Key, const OpEntry*> byCode;
    for (const OpEntry& entry : allOperators()) byCode[{entry.code, entry.customCode}] = &entry;
    return byCode;
  }();
  const auto found = index.find({node.code, variantOf(node)});
  return found == index.end() ? unknown : *found->second;
}

}  // namespace cs
