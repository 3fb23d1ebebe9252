#pragma once

#include <string_view>

namespace cs {

/// In the name of a tensor whose channels the quantizer has divided by factors. Its values are no
/// longer those of the original's tensor, although the outputs are.
constexpr std::string_view kEqualized = "/equalized";

}  // namespace cs
