#pragma once

#include <string>
#include <string_view>

namespace cs {

/// The attributes of a TensorFlow NodeDef, which a Flex operator has in its custom options, as a
/// FlexBuffer map. Element types, tensors and functions become text. Empty if the NodeDef is
/// damaged.
std::string attributesOfNodeDef(std::string_view nodeDef);

}  // namespace cs
