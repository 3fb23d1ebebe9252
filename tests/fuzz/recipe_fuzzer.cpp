#include "core/quantize/recipe.h"
#include "tests/fuzz/harness.h"
#include "tests/support/sample_models.h"

namespace cs::test {

void fuzz(const Bytes& input) {
  static const ModelPtr model = makeFloatChain();
  attempt([&] {
    Recipe recipe;
    addOneConfig(recipe, scratchFile("config.json", input.text()), *model);
  });
  const Recipe recipe = parseRecipe(input.text());
  std::optional<Recipe> saved;
  attempt([&] { saved = parseRecipe(recipeAsJson(recipe)); });
  expect(saved == recipe, "a saved recipe reads as another");
}

}  // namespace cs::test
