#include "core/passes/optimize.h"

#include <algorithm>
#include <cctype>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/passes/micro_fit.h"
#include "core/passes/rule_set.h"

namespace cs {
namespace {

Passes namedAndImplied(const OptimizeRequest& request) {
  Passes passes = request.passes;
  if (request.isO1) std::ranges::copy(passesIn(kO1), std::back_inserter(passes));
  const bool isOursAlone = std::ranges::all_of(passes, &PassDef::script) &&
                           (request.simplifies || request.fitsMicro || request.rules);
  if (request.isBare || isOursAlone) return passes;
  std::ranges::copy_if(passesIn(kAlways), std::back_inserter(passes), [&](const PassDef* pass) {
    return !request.keepsTconvActivations || pass != &findPass("separate_tconv_activation");
  });
  return passes;
}

std::string shellWord(const std::string& text) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("_-./,=").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, isPlain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

PassResult applyChosen(const Model& model, const OptimizeRequest& request,
                       const std::stop_token& stop) {
  PassSettings settings = request.settings;
  settings.keepsOutputNames |= request.isO1;
  const Passes passes = namedAndImplied(request);
  if (request.fitsMicro) settings.target = Format::Tflite;
  settings.hasFixedShapes |=
      request.fitsMicro ||
      std::ranges::count(passes, &findPass("dynamic_batch_to_single_batch")) > 0;
  for (const PassDef& pass : allPasses()) {
    if (std::ranges::count(request.passes, &pass) == 0) settings.implied.insert(&pass);
  }
  if (!request.simplifies) return applyPasses(model, passes, stop, settings);

  std::optional<PassResult> first;
  if (!passes.empty()) first = applyPasses(model, passes, stop, settings);
  settings.neverWorsens = true;
  settings.keepsOutputNames = true;
  settings.target = settings.target.value_or(model.format);
  settings.rewriteLimit -= first ? first->rewrites : 0;
  PassResult second =
      applyPasses(first ? first->model : model, passesIn(kSimplify), stop, settings);
  return first ? chained(*first, std::move(second)) : second;
}

}  // namespace

std::vector<std::string> OptimizeRequest::flags() const {
  if (settings.only || (rules && rules->path().empty())) return {};
  std::vector<std::string> words;
  if (rules) words = {"--rules", rules->path()};
  if (isBare) words.emplace_back("--bare");
  if (keepsTconvActivations) words.emplace_back("--exp_disable_sep_transposeconv_actfunc");
  if (settings.hasFixedShapes) words.emplace_back("--fixed_shapes");
  if (isO1) words.emplace_back("--O1");
  for (const PassDef* pass : passes) {
    if (pass->script) {
      words.insert(words.end(), {"--rule", std::string(pass->name)});
    } else if (!settings.arguments.contains(pass->name)) {
      words.push_back(fmt::format("--{}", pass->name));
    }
  }
  for (const auto& [name, value] : settings.arguments) {
    words.push_back("--" + name);
    if (!value.empty()) words.push_back(value);
  }
  if (simplifies) words.emplace_back("--simplify");
  if (fitsMicro) words.insert(words.end(), {"--target", "micro"});
  return words;
}

PassResult optimize(const Model& model, const OptimizeRequest& request,
                    const std::stop_token& stop) {
  PassResult first = applyChosen(model, request, stop);
  if (!request.fitsMicro) return first;
  PassSettings settings = request.settings;
  settings.rewriteLimit -= first.rewrites;
  return chained(first, fitToMicro(first.model, std::move(settings), stop));
}

std::string optimizeCommandLine(const std::vector<std::vector<std::string>>& steps,
                                const std::string& input, const std::string& output) {
  std::vector<std::string> commands;
  for (const std::vector<std::string>& flags : steps) {
    std::vector<std::string> words{"circlescope", "optimize"};
    std::ranges::transform(flags, std::back_inserter(words), shellWord);
    words.push_back(shellWord(commands.empty() ? input : output));
    words.push_back(shellWord(output));
    commands.push_back(join(words, " "));
  }
  return join(commands, " &&\n");
}

}  // namespace cs
