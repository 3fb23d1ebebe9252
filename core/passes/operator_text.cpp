#include "core/passes/operator_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

template <class T>
std::vector<T> parseList(std::string_view text) {
  constexpr std::string_view kSeparators = "[], ";
  std::vector<T> numbers;
  for (size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(kSeparators, at) - at);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
    require(error == std::errc() && end == word.end(), "'{}' is not a {}", word,
            std::is_integral_v<T> ? "whole number" : "number");
    at += word.size();
  }
  return numbers;
}

template <class T>
T parseOne(std::string_view text) {
  const std::vector<T> numbers = parseList<T>(text);
  require(numbers.size() == 1, "it takes one number, not '{}'", text);
  return numbers[0];
}

int64_t checked(Storage storage, int64_t number) {
  const DType dtype = storage == Storage::Int8     ? DType::Int8
                      : storage == Storage::Int32  ? DType::Int32
                      : storage == Storage::Uint32 ? DType::Uint32
                      : storage == Storage::Int64  ? DType::Int64
                                                   : DType::Uint8;
  require(number >= rangeOf(dtype).lowest && number <= rangeOf(dtype).highest, "{} does not fit {}",
          number, nameOf(dtype));
  return number;
}

OptionValue parseOption(const OptionField& field, const OptionValue& present,
                        const std::string& text) {
  if (field.storage == Storage::Text) return text;
  require(!std::holds_alternative<std::string>(present), "bytes cannot be typed in");
  if (field.storage == Storage::Float)
    return field.isList ? OptionValue(parseList<float>(text)) : parseOne<float>(text);
  if (field.isList) {
    Ints numbers = parseList<int64_t>(text);
    for (const int64_t number : numbers) checked(field.storage, number);
    return numbers;
  }
  if (field.storage == Storage::Bool) {
    require(text == "true" || text == "false", "it is true or false, not '{}'", text);
    return int64_t{text == "true"};
  }
  if (field.enumerators.empty()) return checked(field.storage, parseOne<int64_t>(text));
  const auto found = std::ranges::find(field.enumerators, text, &Enumerator::name);
  require(found != field.enumerators.end(), "it has no value '{}'", text);
  return found->value;
}

/// The operators whose table is not named after them.
constexpr std::pair<Op, std::string_view> kSharedTables[] = {
    {Op::AveragePool2D, "pool2d"},
    {Op::MaxPool2D, "pool2d"},
    {Op::L2Pool2D, "pool2d"},
    {Op::Mean, "reducer"},
    {Op::Sum, "reducer"},
    {Op::ReduceAll, "reducer"},
    {Op::ReduceAny, "reducer"},
    {Op::ReduceMax, "reducer"},
    {Op::ReduceMin, "reducer"},
    {Op::ReduceProd, "reducer"},
    {Op::Maximum, "maximumminimum"},
    {Op::Minimum, "maximumminimum"},
    {Op::L2Normalization, "l2norm"},
    {Op::UnidirectionalSequenceRnn, "sequencernn"},
    {Op::Conv3DTranspose, "conv3d"},
    {Op::Multinomial, "random"},
    {Op::RandomStandardNormal, "random"},
    {Op::RandomUniform, "random"},
};

const OptionTable* optionTableOf(Op code) {
  std::string stem = lowerCase(operatorName(code));
  std::erase(stem, '_');
  for (const auto& [shared, name] : kSharedTables) {
    if (shared == code) stem = name;
  }
  const std::span<const OptionTable> tables = optionTables();
  const auto found = std::ranges::find_if(
      tables, [&](const OptionTable& table) { return lowerCase(table.name) == stem + "options"; });
  return found == tables.end() ? nullptr : &*found;
}

}  // namespace

std::pair<Op, std::string_view> findOpcode(std::string_view name) {
  constexpr std::string_view kCustom = "CUSTOM:";
  if (name.starts_with(kCustom)) return {Op::Custom, name.substr(kCustom.size())};
  const auto known = std::ranges::find(opcodeNames(), name, &Enumerator::name);
  require(known != opcodeNames().end(), "'{}' is no opcode; they look like CONV_2D or CUSTOM:Name",
          name);
  return {static_cast<Op>(known->value), {}};
}

Node operatorNamed(std::string_view name) {
  const auto [code, customCode] = findOpcode(name);
  Node node{.code = code, .customCode = std::string(customCode)};
  if (const OptionTable* table = optionTableOf(code)) node.options = Options(*table);
  for (size_t i = 0; const OptionField& field : node.options.fields()) {
    OptionValue& value = node.options[i++];
    if (field.name.starts_with("stride_") || field.name == "depth_multiplier") value = int64_t{1};
    if (code == Op::Softmax) value = 1.0F;
  }
  return node;
}

void setOptionTexts(Node& node, const OptionTexts& texts) {
  if (!node.options.table() && !texts.empty())
    node.options = operatorNamed(operatorName(node)).options;
  const std::span<const OptionField> fields = node.options.fields();
  for (const auto& entry : texts) {
    const auto field = std::ranges::find(fields, entry.first, &OptionField::name);
    require(field != fields.end(), "{} has no option {}", operatorName(node), entry.first);
    if (entry.second == node.options.text(field - fields.begin())) continue;
    OptionValue& value = node.options[field - fields.begin()];
    value = withContext(entry.first, [&] { return parseOption(*field, value, entry.second); });
  }
}

QuantizationPtr checkedQuantization(Quantization quantization, DType dtype) {
  if (quantization.zeroPoints.size() == 1)
    quantization.zeroPoints.assign(quantization.scales.size(), int64_t{quantization.zeroPoints[0]});
  require(
      !quantization.scales.empty() && quantization.scales.size() == quantization.zeroPoints.size(),
      "there are {} for {}", plural(std::ssize(quantization.zeroPoints), "zero point"),
      plural(std::ssize(quantization.scales), "scale"));
  for (const float scale : quantization.scales)
    require(scale > 0 && std::isfinite(scale), "the scale {} is not a positive number", scale);
  for (const int64_t zero : quantization.zeroPoints)
    require(zero >= rangeOf(dtype).lowest && zero <= rangeOf(dtype).highest,
            "the zero point {} does not fit {}", zero, nameOf(dtype));
  return std::make_shared<Quantization>(std::move(quantization));
}

std::vector<float> parseReals(std::string_view text) { return parseList<float>(text); }
Ints parseIntegers(std::string_view text) { return parseList<int64_t>(text); }

}  // namespace cs
