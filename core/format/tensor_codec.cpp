#include "core/format/tensor_codec.h"

#include "core/format/dialect.h"
#include "core/format/fields.gen.h"

namespace cs {
namespace {

using Parameters = fb::QuantizationParameters;
using Blocks = fb::MultiAxisQuantization;
using Level = fb::DimensionMetadata;
using IndexTag = fb::SparseIndexVectorTag;
using CircleTag = fb::CircleQuantizationDetailsTag;
using TfliteTag = fb::QuantizationDetailsTag;

uint8_t blockwiseTag(Format format) {
  return format == Format::Circle ? CircleTag::kBlockwiseQuantization
                                  : TfliteTag::kBlockwiseQuantization;
}

decltype(Quantization::details) readDetails(const fb::Table& parameters, Format format) {
  const uint8_t tag = parameters[Parameters::detailsType];
  const auto details = [&](const fb::TableInfo& info) {
    return parameters.table(Parameters::details, info);
  };
  if (tag == TfliteTag::kCustomQuantization) {
    return CustomQuantization{
        details(fb::CustomQuantization::kInfo).text(fb::CustomQuantization::custom)};
  }
  if (format == Format::Circle && tag == CircleTag::kMXQuantization) {
    return MxQuantization{details(fb::MXQuantization::kInfo)[fb::MXQuantization::axis]};
  }
  const bool isMultiAxis = format == Format::Tflite && tag == TfliteTag::kMultiAxisQuantization;
  if (isMultiAxis || tag == blockwiseTag(format)) {
    const fb::Table blocks =
        details(isMultiAxis ? Blocks::kInfo : fb::BlockwiseQuantization::kInfo);
    return BlockQuantization{
        blocks[Blocks::scales], blocks[Blocks::zeroPoints], blocks[Blocks::blockSize], isMultiAxis,
        isMultiAxis ? blocks.list<int64_t>(Blocks::quantizedDimensions) : Ints()};
  }
  if (tag != 0) parameters.reader().noteUnknown(fmt::format("quantization details {}", tag));
  return {};
}

void writeDetails(fb::Builder& builder, fb::TableWriter& parameters,
                  const Quantization& quantization, Format format) {
  fb::TableWriter details(builder);
  if (const auto* custom = std::get_if<CustomQuantization>(&quantization.details)) {
    parameters.set(Parameters::detailsType, TfliteTag::kCustomQuantization);
    details.set(fb::CustomQuantization::custom, custom->bytes, 16);
  } else if (const auto* mx = std::get_if<MxQuantization>(&quantization.details)) {
    parameters.set(Parameters::detailsType, CircleTag::kMXQuantization);
    details.set(fb::MXQuantization::axis, mx->axis);
  } else if (const auto* blocks = std::get_if<BlockQuantization>(&quantization.details)) {
    parameters.set(Parameters::detailsType,
                   blocks->isMultiAxis ? TfliteTag::kMultiAxisQuantization : blockwiseTag(format));
    details.set(Blocks::scales, blocks->scales)
        .set(Blocks::zeroPoints, blocks->zeroPoints)
        .set(Blocks::blockSize, blocks->blockSize)
        .set(Blocks::quantizedDimensions, blocks->axes);
  } else {
    return;
  }
  parameters.set(Parameters::details, details.finish());
}

QuantizationPtr readQuantization(const fb::Table& table, Format format) {
  Quantization quantization{.scales = table.list<float>(Parameters::scale),
                            .zeroPoints = table.list<int64_t>(Parameters::zeroPoint),
                            .axis = table[Parameters::quantizedDimension],
                            .min = table.list<float>(Parameters::min),
                            .max = table.list<float>(Parameters::max),
                            .details = readDetails(table, format)};
  if (quantization == Quantization()) return nullptr;
  return std::make_shared<Quantization>(std::move(quantization));
}

fb::Offset writeQuantization(fb::Builder& builder, const Quantization& quantization,
                             Format format) {
  fb::TableWriter table(builder);
  writeDetails(builder, table, quantization, format);
  return table.set(Parameters::min, quantization.min)
      .set(Parameters::max, quantization.max)
      .set(Parameters::scale, quantization.scales)
      .set(Parameters::zeroPoint, quantization.zeroPoints)
      .set(Parameters::quantizedDimension, quantization.axis)
      .finish();
}

Sparsity::IndexList readIndexList(const fb::Table& level, uint8_t tag, fb::Link field) {
  if (tag == 0) return {};
  const fb::Table table = level.table(field, fb::Int32Vector::kInfo);
  if (tag == IndexTag::kInt32Vector) return {table.list<int32_t>(fb::Int32Vector::values), 4};
  if (tag == IndexTag::kUint16Vector) return {table.list<int32_t>(fb::Uint16Vector::values), 2};
  if (tag == IndexTag::kUint8Vector) return {table.list<int32_t>(fb::Uint8Vector::values), 1};
  level.reader().noteUnknown(fmt::format("sparse index type {}", tag));
  return {};
}

void writeIndexList(fb::Builder& builder, fb::TableWriter& level, fb::Scalar<uint8_t> tag,
                    fb::Link field, const Sparsity::IndexList& list) {
  if (list.bytesEach == 0) return;
  fb::TableWriter table(builder);
  const auto write = [&](auto values, uint8_t kind) {
    level.set(tag, kind).set(field, table.setEvenIfEmpty(values, list.values).finish());
  };
  if (list.bytesEach == 4) write(fb::Int32Vector::values, IndexTag::kInt32Vector);
  if (list.bytesEach == 2) write(fb::Uint16Vector::values, IndexTag::kUint16Vector);
  if (list.bytesEach == 1) write(fb::Uint8Vector::values, IndexTag::kUint8Vector);
}

std::shared_ptr<const Sparsity> readSparsity(const fb::Table& table) {
  if (!table) return nullptr;
  auto sparsity = std::make_shared<Sparsity>();
  sparsity->traversalOrder = table.list<int64_t>(fb::SparsityParameters::traversalOrder);
  sparsity->blockMap = table.list<int64_t>(fb::SparsityParameters::blockMap);
  for (const fb::Table& level : table.tables(fb::SparsityParameters::dimMetadata, Level::kInfo)) {
    sparsity->levels.push_back(
        {level[Level::format] != fb::DimensionTypeTag::kDense, level[Level::denseSize],
         readIndexList(level, level[Level::arraySegmentsType], Level::arraySegments),
         readIndexList(level, level[Level::arrayIndicesType], Level::arrayIndices)});
  }
  if (sparsity->levels.empty() && sparsity->traversalOrder.empty()) return nullptr;
  return sparsity;
}

fb::Offset writeSparsity(fb::Builder& builder, const Sparsity& sparsity) {
  const auto writeLevel = [&](const Sparsity::Level& level) {
    fb::TableWriter table(builder);
    writeIndexList(builder, table, Level::arraySegmentsType, Level::arraySegments, level.segments);
    writeIndexList(builder, table, Level::arrayIndicesType, Level::arrayIndices, level.indices);
    return table.set(Level::format, level.isSparse).set(Level::denseSize, level.denseSize).finish();
  };
  return fb::TableWriter(builder)
      .set(fb::SparsityParameters::traversalOrder, sparsity.traversalOrder)
      .set(fb::SparsityParameters::blockMap, sparsity.blockMap)
      .setEach(fb::SparsityParameters::dimMetadata, sparsity.levels, writeLevel)
      .finish();
}

}  // namespace

Tensor readTensor(const fb::Table& table, Format format) {
  using T = fb::Tensor;
  using Variant = fb::VariantSubType;
  Tensor tensor{.name = table.text(T::name),
                .type = {decodeDType(format, table[T::type]), table.list<int64_t>(T::shape),
                         readQuantization(table.table(T::quantization, Parameters::kInfo), format)},
                .signature = table.list<int64_t>(T::shapeSignature),
                .sparsity = readSparsity(table.table(T::sparsity, fb::SparsityParameters::kInfo)),
                .isVariable = table[T::isVariable],
                .hasRank = table[T::hasRank],
                .compression =
                    format == Format::Circle ? table[fb::CircleTensor::compressionType] : int8_t{}};
  for (const fb::Table& element : table.tables(T::variantTensors, Variant::kInfo)) {
    tensor.variantElements.push_back({element.list<int64_t>(Variant::shape),
                                      decodeDType(format, element[Variant::type]),
                                      element[Variant::hasRank]});
  }
  return tensor;
}

fb::Offset writeTensor(fb::Builder& builder, const Tensor& tensor, uint32_t buffer, Format format) {
  using T = fb::Tensor;
  fb::TableWriter table(builder);
  table.setEvenIfEmpty(T::shape, tensor.type.shape)
      .set(T::type, encodeDType(format, tensor.type.dtype))
      .set(T::buffer, buffer)
      .setEvenIfEmpty(T::name, tensor.name)
      .set(T::isVariable, tensor.isVariable)
      .set(T::shapeSignature, tensor.signature)
      .set(T::hasRank, tensor.hasRank)
      .set(fb::CircleTensor::compressionType, tensor.compression);
  if (tensor.type.quantization) {
    table.set(T::quantization, writeQuantization(builder, *tensor.type.quantization, format));
  }
  if (tensor.sparsity) table.set(T::sparsity, writeSparsity(builder, *tensor.sparsity));
  if (!tensor.variantElements.empty()) {
    table.setEach(T::variantTensors, tensor.variantElements, [&](const VariantElement& element) {
      return fb::TableWriter(builder)
          .set(fb::VariantSubType::shape, element.shape)
          .set(fb::VariantSubType::type, encodeDType(format, element.dtype))
          .set(fb::VariantSubType::hasRank, element.hasRank)
          .finish();
    });
  }
  return table.finish();
}

}  // namespace cs
