// LiteRT's custom operators for language models.

#include <cmath>

#include "tests/core/ops/operator_case.h"

namespace cs::test {

OperatorCases languageCases() {
  const auto entries = [](const std::vector<float>& numbers) {
    return floats({1, std::ssize(numbers), 1, 1}, numbers);
  };
  // Scores of 0 and ln 3 weigh the values by a quarter and three quarters.
  const float ln3 = 1.0986123F;
  return {
      {{"aeq.hadamard_rotation", R"({"hadamard_size": 4})"},
       {vec({1, 2, 3, 4, 1, 0, 0, 0})},
       {vec({5, -1, -2, 0, 0.5, 0.5, 0.5, 0.5})}},
      // Two heads share one key, and the last place is masked.
      {{"odml.scaled_dot_product_attention", R"({"scale": 0.5})"},
       {floats({1, 1, 2, 1}, {2, 0}), entries({0, ln3, 9}), entries({4, 8, 100}),
        floats({1, 1, 1, 3}, {0, 0, -INFINITY})},
       {floats({1, 1, 2, 1}, {7, 6})}},
      {"odml.update_external_kv_cache",
       {entries({1, 2, 3, 4}), entries({5, 6, 7, 8}), list({1, 3, 0}), entries({10, 20, 30}),
        entries({40, 50, 60})},
       {entries({1, 10, 3, 20}), entries({5, 40, 7, 50})}},
      {{"odml.update_kv_cache", R"({"kv_cache_max": 4})"},
       {longs({1, 2}), entries({10, 20}), entries({30, 40})},
       {entries({0, 10, 20, 0}), entries({0, 30, 40, 0})}},
  };
}

}  // namespace cs::test
