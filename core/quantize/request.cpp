#include "core/quantize/request.h"

#include "core/base/text.h"
#include "core/diagnose/report/evaluation_report.h"

namespace cs {

QuantizeRequest requestFrom(const QuantizeWords& words, const Model& model) {
  const bool isSaved = extensionOf(words.recipe) == ".json";
  QuantizeRequest request{.repairs = !words.isPlain && !isSaved};
  Recipe& recipe = request.recipe;
  if (isSaved) {
    recipe = readRecipe(words.recipe);
  } else if (!words.recipe.empty()) {
    recipe.precision = findPrecision(words.recipe);
  } else if (!words.config.empty()) {
    recipe.precision = Precision::Uint8;
  }
  if (!words.config.empty()) addOneConfig(recipe, words.config, model);
  if (!words.ports.empty()) setPorts(recipe, words.ports);
  for (const std::string& hold : words.holds) addHold(recipe, hold);
  if (words.target) recipe.target = words.target;
  if (!words.mostDrop.empty()) request.mostDrop = parseShare(words.mostDrop, true);
  return request;
}

}  // namespace cs
