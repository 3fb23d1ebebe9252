#include "core/run/output_stack.h"

#include <algorithm>

#include "core/base/error.h"

namespace cs {
namespace {

TensorType stackedType(TensorType type, int64_t count) {
  type.shape.insert(type.shape.begin(), count);
  if (type.isPerChannel()) type.quantization = nullptr;
  return type;
}

}  // namespace

void OutputStack::add(const std::vector<NamedValue>& outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (i == outputs_.size()) outputs_.push_back({outputs[i].name});
    outputs_[i].types.push_back(outputs[i].value.sharedType());
    if (keeps_ == Keeps::Values) keep(outputs_[i], outputs[i].value);
  }
}

void OutputStack::keep(Output& output, const Value& value) const {
  const TensorType& first = *output.types.front();
  if (!output.rest.empty() || value.dtype() == DType::String || value.dtype() != first.dtype ||
      value.shape() != first.shape) {
    return output.rest.push_back(value);
  }
  if (!output.block) output.block = Value::allocate(stackedType(first, records_));
  const Bytes& bytes = value.bytes();
  std::copy_n(bytes.data(), bytes.size(),
              output.block.writableBytes() + (std::ssize(output.types) - 1) * bytes.size());
}

std::vector<OutputStack::Entry> OutputStack::entries() const {
  std::vector<Entry> entries;
  for (const auto& [name, types, block, rest] : outputs_) {
    const int64_t added = std::ssize(types);
    if (std::ranges::adjacent_find(types, std::not_equal_to(), &TensorType::shape) == types.end()) {
      require(!block || rest.empty(), "the output '{}' changes its type between records", name);
      const TensorType type = stackedType(*types[0], added);
      entries.push_back({name, type, rest.empty() ? Value() : stack(rest)});
      if (block)
        entries.back().value = {type,
                                block.bytes().slice(0, block.bytes().size() / records_ * added)};
      continue;
    }
    const int64_t inBlock = added - std::ssize(rest);
    for (int64_t i = 0; i < added; ++i) {
      entries.push_back({fmt::format("{}/{}", name, i), *types[i], {}});
      if (keeps_ == Keeps::Values)
        entries.back().value = i < inBlock ? block.entry(i) : rest[i - inBlock];
    }
  }
  return entries;
}

std::vector<NamedValue> OutputStack::values() const {
  std::vector<NamedValue> values;
  for (const Entry& entry : entries()) values.push_back({entry.name, entry.value});
  return values;
}

}  // namespace cs
