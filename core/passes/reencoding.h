#pragma once

#include "core/passes/rewriter.h"

namespace cs {

/// The tensor, and all that operators such as pools and CONCATENATION tie to its encoding. A
/// constant is alone.
std::vector<TensorId> sameScaleGroup(const Graph& graph, TensorId tensor);

/// Gives the group the quantization. The tensor's own stored elements stay, while other constants
/// in the group and the biases of the layers that read it keep their real numbers.
void reencode(Rewriter& rewriter, const Graph& asItWas, TensorId tensor,
              const std::shared_ptr<const Quantization>& quantization);

}  // namespace cs
