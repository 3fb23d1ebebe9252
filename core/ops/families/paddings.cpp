#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

/// An inner shape inside an outer one.
struct Margins {
  Ints before;
  Shape outer;

  View innerView() const {
    View view{0, stridesOf(outer)};
    for (size_t axis = 0; axis < before.size(); ++axis)
      view.offset += before[axis] * view.strides[axis];
    return view;
  }
};

/// Operand `index` has a pair for each of `count` axes from `first` on.
Margins readMargins(const OpView& op, int index, const Shape& inner, int64_t first, int64_t count) {
  op.checkCount(index, 2 * count);
  const Ints pairs = op.integers(index);
  Margins margins{Ints(inner.size()), inner};
  for (int64_t i = 0; i < count; ++i) {
    op.check(pairs[2 * i] >= 0 && pairs[2 * i + 1] >= 0, index, "are negative on axis {}",
             first + i);
    margins.before[first + i] = pairs[2 * i];
    margins.outer[first + i] += pairs[2 * i] + pairs[2 * i + 1];
  }
  return margins;
}

Margins padMargins(const OpView& op) {
  return readMargins(op, 1, op.input().shape, 0, op.input().rank());
}

void checkFillValue(const OpView& op) {
  if (!op.has(2)) return;
  op.checkTypeMatches(2, 0);
  op.checkCount(2, 1);
}

Types inferPad(const OpView& op) {
  checkFillValue(op);
  return {op.input().withShape(padMargins(op).outer)};
}

/// Fills the result, with operand 2 if there is one, and copies the input to `place`.
Kernel placeInput(View place) {
  return [place = std::move(place)](Call& call) {
    call.has(2) ? fillWith(call.output(), call.input(2)) : fillWithZero(call.output());
    const Shape& shape = call.input().shape();
    copyElements(shape, call.input(), {0, stridesOf(shape)}, call.output(), place, call.threads());
  };
}

Kernel preparePad(const OpView& op) { return placeInput(padMargins(op).innerView()); }

Types inferDilate(const OpView& op) {
  checkFillValue(op);
  op.checkCount(1, op.input().rank());
  Shape shape = op.integers(1);
  for (int64_t axis = 0; axis < op.input().rank(); ++axis) {
    op.check(shape[axis] > 0, 1, "must be positive");
    shape[axis] = std::max<int64_t>((op.input().dim(axis) - 1) * shape[axis] + 1, 0);
  }
  return {op.input().withShape(shape)};
}

Kernel prepareDilate(const OpView& op) {
  Ints strides = stridesOf(op.output().shape);
  std::ranges::transform(strides, op.integers(1), strides.begin(), std::multiplies());
  return placeInput({0, strides});
}

/// REFLECT leaves the edge element out of the mirror image.
int64_t mirrorGap(const OpView& op) {
  return op.options<MirrorPadOptions>().mode == MirrorPadMode::Reflect ? 1 : 0;
}

Types inferMirrorPad(const OpView& op) {
  const Margins margins = padMargins(op);
  for (int64_t axis = 0; axis < op.input().rank(); ++axis) {
    const int64_t size = op.input().dim(axis);
    const int64_t widest =
        std::max(margins.before[axis], margins.outer[axis] - size - margins.before[axis]);
    op.check(widest == 0 || widest <= size - mirrorGap(op), 1,
             "of {} cannot mirror an axis of size {}", widest, size);
  }
  return {op.input().withShape(margins.outer)};
}

Kernel prepareMirrorPad(const OpView& op) {
  const Margins margins = padMargins(op);
  return [margins, place = margins.innerView(), gap = mirrorGap(op)](Call& call) {
    Shape filled = call.input().shape();
    View corner = place;
    Value& out = call.output();
    copyElements(filled, call.input(), {0, stridesOf(filled)}, out, corner);
    // Each axis in turn mirrors all that is filled so far.
    for (size_t axis = 0; axis < filled.size(); ++axis) {
      const int64_t stride = place.strides[axis];
      const int64_t size = filled[axis];
      const auto mirror = [&](int64_t count, int64_t from, int64_t to) {
        filled[axis] = count;
        View source{corner.offset + from * stride, place.strides};
        source.strides[axis] = -stride;
        copyElements(filled, out, source, out, {corner.offset + to * stride, place.strides});
      };
      const int64_t before = margins.before[axis];
      mirror(before, before - 1 + gap, -before);
      mirror(margins.outer[axis] - size - before, size - 1 - gap, size);
      filled[axis] = margins.outer[axis];
      corner.offset -= before * stride;
    }
  };
}

/// Relates a padded image [batch, space..., rest...] to [blocks · batch, space / blocks...,
/// rest...].
struct Blocks {
  /// The batched side, split into one axis per block axis, then its own axes.
  Shape walked;
  /// Where those lie in the padded image.
  View inImage;

  Blocks(const Shape& image, const Ints& blocks) : walked(blocks) {
    const Ints strides = stridesOf(image);
    inImage.strides = subShape(strides, 1, 1 + std::ssize(blocks));
    for (size_t axis = 0; axis < image.size(); ++axis) {
      const int64_t block = axis >= 1 && axis <= blocks.size() ? blocks[axis - 1] : 1;
      walked.push_back(image[axis] / block);
      inImage.strides.push_back(strides[axis] * block);
    }
  }
};

Ints blockShape(const OpView& op) {
  Ints blocks = op.shapeOperand(1);
  op.withRankAtLeast(0, std::ssize(blocks) + 1);
  op.check(elementCount(blocks) > 0, 1, "holds a zero");
  return blocks;
}

Margins spaceMargins(const OpView& op) {
  Margins margins = readMargins(op, 2, op.input().shape, 1, std::ssize(blockShape(op)));
  requireSaneShape(margins.outer);
  return margins;
}

Types inferSpaceToBatch(const OpView& op) {
  const Ints blocks = blockShape(op);
  Shape shape = spaceMargins(op).outer;
  for (size_t i = 0; i < blocks.size(); ++i) {
    op.check(shape[i + 1] % blocks[i] == 0, 1, "of {} does not divide the padded size {}",
             blocks[i], shape[i + 1]);
    shape[i + 1] /= blocks[i];
  }
  shape[0] *= elementCount(blocks);
  return {op.input().withShape(shape)};
}

Kernel prepareSpaceToBatch(const OpView& op) {
  const Margins margins = spaceMargins(op);
  // TFLite Micro never sets the padding's value, which is 0 in an arena that starts as zeros.
  return [margins, blocks = Blocks(margins.outer, blockShape(op)),
          clear = op.followsMicro() ? fillWithStoredZero : fillWithZero](Call& call) {
    Value image = Value::allocate(call.outputType().withShape(margins.outer));
    clear(image);
    const Shape& shape = call.input().shape();
    copyElements(shape, call.input(), {0, stridesOf(shape)}, image, margins.innerView());
    copyElements(blocks.walked, image, blocks.inImage, call.output(),
                 {0, stridesOf(blocks.walked)});
  };
}

/// The image before cropping, with what is cropped from its front.
Margins cropMargins(const OpView& op) {
  const Ints blocks = blockShape(op);
  Shape image = op.input().shape;
  op.check(image[0] % elementCount(blocks) == 0, 1, "does not divide a batch of {}", image[0]);
  image[0] /= elementCount(blocks);
  for (size_t i = 0; i < blocks.size(); ++i) image[i + 1] *= blocks[i];
  requireSaneShape(image);
  return {readMargins(op, 2, image, 1, std::ssize(blocks)).before, image};
}

Types inferBatchToSpace(const OpView& op) {
  Shape shape = cropMargins(op).outer;
  const Ints crops = op.integers(2);
  for (size_t i = 0; i < crops.size(); ++i) shape[1 + i / 2] -= crops[i];
  return {op.input().withShape(shape)};
}

Kernel prepareBatchToSpace(const OpView& op) {
  const Margins margins = cropMargins(op);
  return [margins, blocks = Blocks(margins.outer, blockShape(op))](Call& call) {
    Value image = Value::allocate(call.outputType().withShape(margins.outer));
    copyElements(blocks.walked, call.input(), {0, stridesOf(blocks.walked)}, image, blocks.inImage);
    const Shape& shape = call.outputType().shape;
    copyElements(shape, image, margins.innerView(), call.output(), {0, stridesOf(shape)});
  };
}

constexpr OpDef padding(Op code, std::string_view inputs, Types (*infer)(const OpView&),
                        Kernel (*prepare)(const OpView&)) {
  return {.code = code,
          .category = Category::Shape,
          .inputs = inputs,
          .traits = Trait::MovesData,
          .infer = infer,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    withTraits(padding(Op::Pad, "input #paddings value?", inferPad, preparePad),
               Trait::Adapts | Trait::PassesChannelFactors),
    withTraits(padding(Op::Padv2, "input #paddings value?", inferPad, preparePad), Trait::Adapts),
    padding(Op::MirrorPad, "input #paddings", inferMirrorPad, prepareMirrorPad),
    padding(Op::Dilate, "input #dilations value", inferDilate, prepareDilate),
    padding(Op::SpaceToBatchNd, "input #block_shape #paddings", inferSpaceToBatch,
            prepareSpaceToBatch),
    padding(Op::BatchToSpaceNd, "input #block_shape #crops", inferBatchToSpace,
            prepareBatchToSpace),
};

}  // namespace

Family paddings() { return kOperators; }

}  // namespace cs::ops
