#include <algorithm>

#include "app/commands/commands.h"
#include "app/commands/json.h"
#include "app/commands/model_output.h"
#include "app/commands/progress.h"
#include "app/commands/run_arguments.h"
#include "app/commands/target_option.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/compare/verification.h"
#include "core/format/dialect.h"
#include "core/format/model_file.h"
#include "core/format/one_tables.h"
#include "core/passes/micro_fit.h"
#include "core/python/rules.h"

namespace cs {
namespace {

class Optimize : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("optimize --simplify --verify in.tflite out.tflite");
    arguments.example("optimize --O1 --convert_nchw_to_nhwc in.circle out.circle");
    arguments.example("optimize --target micro in.tflite out.tflite");
    arguments.required("IN", in_, "The model");
    arguments.required("OUT", out_,
                       "Where to write the result; .circle or .tflite picks the format");
    arguments.flag("--simplify", request_.simplifies,
                   "Every pass that keeps the values and makes the model no bigger");
    arguments.flag("--O1", request_.isO1, "The passes of ONE's level O1");
    arguments.optional("--rules", "F.py", rulesPath_, "Also apply the rules of a Python file");
    arguments.repeatable("--rule", "NAME", ruleNames_, "Of those, only this one");
    arguments.flag("--verify", verifies_,
                   "Run both versions, and if they differ name the pass instead of writing");
    target_.declare(arguments,
                    "Keep the model fit for this runtime, even if OUT is a .circle. For micro, "
                    "also lower what it lacks and shrink the arena");
    arguments.flag("--fixed_shapes", request_.settings.hasFixedShapes,
                   "Allow rewrites after which the inputs of a .tflite can no longer be resized");
    arguments.flag("--bare", request_.isBare,
                   "Leave out the passes that circle2circle runs unasked");
    arguments.flag("--exp_disable_sep_transposeconv_actfunc", request_.keepsTconvActivations,
                   "Leave out separate_tconv_activation alone");
    arguments.flag("--generate_profile_data", writesOrigins_,
                   "Store the origins even if nothing changes");
    output_.declare(arguments);
    output_.declareOverwrite(arguments);
    arguments.flag("--mute_warnings", isMuted_, "Print no notes");
    arguments.flag("--disable_validation", isIgnored_,
                   "Has no effect: a rewrite that would fail validation is never made");
    arguments.flag("-V,--verbose", isVerbose_,
                   "List the passes that fired, as --simplify and --rules do");
    arguments.versionFlag();
    arguments.flag("--json", isJson_, "Print JSON");
    run_.declare(arguments);
    for (const PassDef& pass : allPasses()) declare(arguments, pass);
  }

  FileUses files() const override {
    return run_.addedTo(
        {.model = in_, .outputs = {{out_}}, .mayReplaceModel = true, .rules = rulesPath_});
  }

  int run() override {
    std::vector<std::string> notices = readOptions();
    request_.settings.target = withContext(out_, [&] { return formatOfPath(out_); });
    if (target_.value()) request_.settings.target = Format::Tflite;
    request_.fitsMicro = target_.value() == Target::Micro;
    const LoadedRules rules = readRules();
    Progress progress("Applying passes",
                      rules.rules ? Progress::Style::Lines : run_.progressStyle());
    const ModelPtr model = std::make_shared<Model>(loadModel(in_));
    PassResult result = withContext(in_, [&] { return optimize(*model, request_); });
    std::vector<Verdict> verdicts;
    if (verifies_) {
      progress.begin("Verifying");
      const TrialSetup setup = run_.setupFor(model, in_, progress, isJson_);
      verdicts =
          withContext(in_, [&] { return requireValuesKept(model, request_, result, setup); });
      run_.endHooks();
      const std::vector<std::string> skipped = run_.skipped();
      if (!skipped.empty())
        fail("{} was not written: the values were kept on the other records, but --verify {}", out_,
             join(skipped, "; "));
    }
    if (writesOrigins_) writeOrigins(result.model);
    std::ranges::copy(result.notices, std::back_inserter(notices));
    std::ranges::move(idleRules(result), std::back_inserter(notices));
    std::vector<std::string> report;
    if (request_.fitsMicro) report = reportOnFit(*model, result.model).lines();
    progress.finish();
    if (!isMuted_) printNotices(notices);
    output_.save(std::move(result.model), out_, isMuted_);
    for (const Verdict& verdict : verdicts) report.push_back(verdict.text());
    print(result.rewrites, result.fired, report);
    return 0;
  }

 private:
  struct Given {
    bool isOn = false;
    std::string text;
    explicit operator bool() const { return isOn || !text.empty(); }
  };

  void declare(Arguments& arguments, const PassDef& pass) {
    arguments.section(fmt::format("Passes ({})", lowerCase(pass.family)));
    const auto option = [&](const PassParameter& parameter) {
      const auto [entry, isNew] = given_.try_emplace(parameter.name);
      if (!isNew) return;
      const std::string name = fmt::format("--{}", parameter.name);
      if (parameter.placeholder.empty()) {
        arguments.flag(name, entry->second.isOn, std::string(parameter.summary));
      } else {
        arguments.optional(name, std::string(parameter.placeholder), entry->second.text,
                           std::string(parameter.summary));
      }
    };
    if (std::ranges::count(pass.parameters, pass.name, &PassParameter::name) == 0)
      option({pass.name, pass.summary});
    std::ranges::for_each(pass.parameters, option);
  }

  LoadedRules readRules() {
    if (rulesPath_.empty() && !ruleNames_.empty()) throw WrongUsage("--rule needs --rules");
    if (rulesPath_.empty()) return {};
    const auto toStderr = [](const std::string& text) { fmt::print(stderr, "{}", text); };
    const LoadedRules loaded = loadRules(rulesPath_, isJson_ ? toStderr : OutputSink());
    request_.rules = loaded.rules;
    if (ruleNames_.empty())
      std::ranges::copy(loaded.rules->passes(), back_inserter(request_.passes));
    for (const std::string& name : ruleNames_) request_.passes.push_back(&loaded.rules->find(name));
    return loaded;
  }

  std::vector<std::string> idleRules(const PassResult& result) const {
    std::vector<std::string> notices;
    for (const PassDef* pass : request_.passes) {
      if (pass->script &&
          std::ranges::count(result.fired, pass->name, &Firings::value_type::first) == 0)
        notices.push_back(fmt::format("the rule {} rewrote nothing", pass->name));
    }
    return notices;
  }

  void print(int64_t rewrites, const Firings& fired, const std::vector<std::string>& report) const {
    if (isJson_) {
      Json counts = Json::object();
      for (const auto& [pass, count] : fired) counts[pass] = count;
      return printJson({{"rewrites", rewrites}, {"fired", counts}, {"report", report}});
    }
    fmt::print("{}\n", plural(rewrites, "rewrite"));
    if (isVerbose_ || request_.simplifies || request_.rules) {
      for (const auto& [pass, count] : fired) fmt::print("{:>6} {}\n", count, pass);
    }
    for (const std::string& line : report) fmt::print("{}\n", printable(line));
  }

  /// Returns a notice for each parameter that no chosen pass takes.
  std::vector<std::string> readOptions() {
    std::map<std::string_view, std::string_view> unused;
    std::set<std::string_view> used;
    for (const PassDef& pass : allPasses()) {
      if (given_[pass.name]) request_.passes.push_back(&pass);
      for (const PassParameter& parameter : pass.parameters) {
        if (!given_[parameter.name]) continue;
        request_.settings.arguments.emplace(parameter.name, given_[parameter.name].text);
        unused.emplace(parameter.name, pass.name);
        if (given_[pass.name] || (request_.isO1 && (pass.presets & kO1)))
          used.insert(parameter.name);
      }
    }
    std::vector<std::string> notices;
    for (const auto& [parameter, pass] : unused) {
      if (!used.contains(parameter))
        notices.push_back(fmt::format("--{} does nothing without --{}", parameter, pass));
    }
    return notices;
  }

  std::string in_;
  std::string out_;
  std::string rulesPath_;
  std::vector<std::string> ruleNames_;
  ModelOutput output_;
  OptimizeRequest request_;
  std::map<std::string_view, Given> given_;
  TargetOption target_;
  RunArguments run_;
  bool verifies_ = false;
  bool writesOrigins_ = false;
  bool isMuted_ = false;
  bool isVerbose_ = false;
  bool isJson_ = false;
  bool isIgnored_ = false;
};

}  // namespace

Subcommand optimizeCommand() {
  return {"optimize", "Simplify a model or apply passes, with circle2circle's flags",
          std::make_unique<Optimize>()};
}

}  // namespace cs
