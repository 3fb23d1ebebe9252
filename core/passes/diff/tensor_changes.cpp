#include "core/passes/diff/tensor_changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/compute/error_sums.h"
#include "core/compute/real_reader.h"
#include "core/ir/buffer.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Detail = Change::Detail;
using Aspect = Detail::Aspect;

/// So many values are shown themselves.
constexpr int64_t kFewValues = 8;

const BlockQuantization* blocksOf(const TensorType& type) {
  return type.quantization ? std::get_if<BlockQuantization>(&type.quantization->details) : nullptr;
}

std::string typeText(const ModelFacts& facts, TensorRef ref) {
  const Tensor& tensor = facts.graph(ref.graph).tensors[ref.tensor];
  return formatType(facts.shownType(ref)) + (tensor.isVariable ? ", a variable" : "") +
         (tensor.sparsity ? ", sparse" : "") + (tensor.lookupTable ? ", compressed" : "");
}

std::string quantizationText(const TensorType& type) {
  if (const BlockQuantization* blocks = blocksOf(type))
    return fmt::format("blocks of {}", blocks->blockSize);
  if (!type.isQuantized()) return "none";
  if (!type.isPerChannel())
    return fmt::format("scale {}, zero point {}", type.scale(), type.zeroPoint());
  return fmt::format("{} scales along axis {}", type.quantization->scales.size(),
                     type.channelAxis());
}

/// Of two types with as many channels.
std::string differingChannels(const TensorType& a, const TensorType& b) {
  const int64_t channels = a.isPerChannel() ? std::ssize(a.quantization->scales) : 0;
  const bool listsZeroPoints = a.quantization &&
                               std::ssize(a.quantization->zeroPoints) == channels &&
                               b.quantization && std::ssize(b.quantization->zeroPoints) == channels;
  std::vector<int64_t> differing;
  for (int64_t i = 0; i < channels; ++i) {
    const int64_t zero = listsZeroPoints ? i : 0;
    if (a.scale(i) != b.scale(i) || a.zeroPoint(zero) != b.zeroPoint(zero)) differing.push_back(i);
  }
  if (differing.empty()) return {};
  const int64_t first = differing[0];
  const int64_t zero = listsZeroPoints ? first : 0;
  return fmt::format("{} of {} channels differ; in channel {}, scale {} → {}, zero point {} → {}",
                     differing.size(), channels, first, a.scale(first), b.scale(first),
                     a.zeroPoint(zero), b.zeroPoint(zero));
}

std::string valuesText(const Value& value) {
  std::vector<std::string> elements;
  for (int64_t i = 0; i < value.count(); ++i) elements.push_back(formatElement(value, i));
  return value.shape().empty() ? elements[0] : fmt::format("[{}]", fmt::join(elements, ", "));
}

std::string extentOf(const Value& a, const Value& b) {
  if (a.shape() != b.shape() || !isNumeric(a.dtype()) || !isNumeric(b.dtype()))
    return "other values";
  const ErrorSums error = errorsByChannel(b, a, {})[0];
  std::string text = "stored anew, and off";
  if (a.dtype() == b.dtype()) {
    const int64_t size = a.bytes().size() / a.count();
    int64_t count = 0;
    for (int64_t at = 0; at < a.bytes().size(); at += size)
      count += a.bytes().text().substr(at, size) != b.bytes().text().substr(at, size) ? 1 : 0;
    text = fmt::format("{} of {} values differ,", count, a.count());
  }
  text += fmt::format(" by up to {:.3g}", error.largest);
  return error.nonFinite == 0 ? text
                              : fmt::format("{}; {} are NaN or infinite", text, error.nonFinite);
}

bool storeTheSame(const Tensor& a, const Tensor& b) {
  if (a.sparsity != b.sparsity || a.lookupTable != b.lookupTable) return false;
  if (blocksOf(a.type) || blocksOf(b.type)) return false;
  return a.data == b.data || a.data->content().text() == b.data->content().text();
}

std::optional<Detail> weightsChange(const Graph& before, TensorId was, const Graph& after,
                                    TensorId is) try {
  if (storeTheSame(before.tensors[was], after.tensors[is])) return std::nullopt;
  const Value a = decodeConstant(before, was);
  const Value b = decodeConstant(after, is);
  if (identical(a, b)) return std::nullopt;
  if (std::max(a.count(), b.count()) <= kFewValues)
    return Detail{Aspect::Weights, {}, valuesText(a), valuesText(b)};
  return Detail{Aspect::Weights, {}, {}, {}, extentOf(a, b)};
} catch (const Error& error) {
  const BufferPtr& a = before.tensors[was].data;
  const BufferPtr& b = after.tensors[is].data;
  if (a->problem().empty() && b->problem().empty() && a->content().text() == b->content().text())
    return std::nullopt;
  return Detail{Aspect::Weights, {}, {}, {}, fmt::format("not compared: {}", error.what())};
}

}  // namespace

void addTensorChanges(const ModelFacts& before, TensorRef was, const ModelFacts& after,
                      TensorRef is, const std::string& role, std::vector<Detail>& details) {
  const Tensor& a = before.graph(was.graph).tensors[was.tensor];
  const Tensor& b = after.graph(is.graph).tensors[is.tensor];
  if (typeText(before, was) != typeText(after, is))
    details.push_back({Aspect::Type, role, typeText(before, was), typeText(after, is)});

  Detail encoding{Aspect::Quantization, role, quantizationText(a.type), quantizationText(b.type)};
  if (encoding.before == encoding.after) encoding.extent = differingChannels(a.type, b.type);
  if (encoding.before != encoding.after || !encoding.extent.empty())
    details.push_back(std::move(encoding));

  if (!a.data || !b.data) return;
  if (std::optional<Detail> weights =
          weightsChange(before.graph(was.graph), was.tensor, after.graph(is.graph), is.tensor)) {
    weights->subject = role;
    details.push_back(std::move(*weights));
  }
}

}  // namespace cs
