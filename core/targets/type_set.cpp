#include "core/targets/type_set.h"

#include "core/base/text.h"

namespace cs {
namespace {

using namespace types;

struct Member {
  DType dtype;
  TypeSet plain;
  TypeSet quantized = plain;
};

constexpr Member kMembers[] = {
    {DType::Float32, kF32},     {DType::Float16, kF16},     {DType::Bfloat16, kBf16},
    {DType::Float64, kF64},     {DType::Int4, kQ4},         {DType::Int8, kI8, kQ8},
    {DType::Uint8, kU8, kQU8},  {DType::Int16, kI16, kQ16}, {DType::Uint16, kU16},
    {DType::Int32, kI32},       {DType::Uint32, kU32},      {DType::Int64, kI64},
    {DType::Uint64, kU64},      {DType::Bool, kBool},       {DType::Complex64, kC64},
    {DType::Complex128, kC128}, {DType::String, kString},   {DType::Resource, kHandle},
    {DType::Variant, kHandle},
};

}  // namespace

TypeSet typeSetOf(const TensorType& type) {
  for (const Member& member : kMembers) {
    if (member.dtype == type.dtype) return type.isQuantized() ? member.quantized : member.plain;
  }
  return kExotic;
}

std::string nameOfTypes(TypeSet set) {
  std::vector<std::string> names;
  for (const auto& [dtype, plain, quantized] : kMembers) {
    if (set & plain) {
      names.push_back((set & quantized ? "" : "unquantized ") + nameOf(dtype));
    } else if (set & quantized) {
      names.push_back("quantized " + nameOf(dtype));
    }
  }
  if (names.size() < 2) return join(names);
  const std::string last = std::move(names.back());
  names.pop_back();
  return join(names) + " or " + last;
}

}  // namespace cs
