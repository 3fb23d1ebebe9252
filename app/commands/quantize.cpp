#include <algorithm>

#include "app/commands/commands.h"
#include "app/commands/model_output.h"
#include "app/commands/run_arguments.h"
#include "app/commands/table_text.h"
#include "app/commands/target_option.h"
#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/dialect.h"
#include "core/format/model_file.h"
#include "core/quantize/repair.h"
#include "core/quantize/report.h"
#include "core/quantize/request.h"

namespace cs {
namespace {

class Quantize : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("quantize float.tflite out.tflite --input test.npz");
    arguments.example("quantize float.tflite out.tflite --recipe float16");
    arguments.required("FLOAT", in_, "The float model");
    arguments.required("OUT", out_, "Where to write the quantized one");
    arguments.optional("--recipe", "NAME", words_.recipe,
                       "int8 (default), 16x8, int4, dynamic, float16, block4 for a language model, "
                       "ONE's uint8 or int16, or a "
                       "saved recipe to follow");
    arguments.flag("--plain", words_.isPlain,
                   "Calibrate by minimum and maximum, and repair nothing");
    arguments.optional("--ports", "TYPE[,TYPE]", words_.ports,
                       "Of the inputs and the outputs: float (default), int8, uint8 or int16");
    arguments.optional("--like", "MODEL", like_,
                       "Repair this quantized model: take its precision and port types");
    arguments.repeatable("--hold", "OPERATOR=PRECISION", words_.holds,
                         "Keep an operator at float, or at another recipe's precision");
    arguments.optional("--config", "F.json", words_.config,
                       "Hold operators as this file for circle-quantizer says");
    arguments.optional("--max-drop", "SHARE", words_.mostDrop,
                       "Find the cheapest model that loses no more accuracy: 0.01 or 1%");
    arguments.optional("--save-recipe", "F.json", recipeOut_,
                       "Write what was decided, to edit or to follow again");
    target_.declare(arguments, "Use only the kernels of this runtime (default tflite)");
    arguments.flag("--json", isJson_, "Print JSON");
    output_.declare(arguments);
    run_.declare(arguments);
    run_.declarePrompt(arguments);
  }

  FileUses files() const override {
    FileUses uses = run_.addedTo({.model = in_, .outputs = {{out_}, {recipeOut_, {".json"}}}});
    uses.inputs.push_back(InputSource::file(words_.config));
    uses.inputs.push_back(InputSource::file(like_));
    return uses;
  }

  int run() override {
    const Format format = withContext(out_, [&] { return formatOfPath(out_); });
    Progress progress("Quantizing", run_.progressStyle());
    const ModelPtr model = std::make_shared<Model>(loadModel(in_));
    words_.target = target_.value();
    if (words_.recipe.empty() && like_.empty() && run_.inputs().request().generation)
      words_.recipe = nameOf(Precision::Block4);
    QuantizeRequest request = requestFrom(words_, *model);
    std::optional<Model> like;
    if (!like_.empty()) {
      require(words_.recipe.empty() && words_.ports.empty(),
              "--like stands for --recipe and --ports");
      const Model& other = like.emplace(loadModel(like_));
      const Recipe theirs = withContext(like_, [&] { return recipeLike(other, 0); });
      request.recipe.precision = theirs.precision;
      request.recipe.inputType = theirs.inputType;
      request.recipe.outputType = theirs.outputType;
    }
    require(format == Format::Circle || !isOnlyInCircle(request.recipe.precision),
            "{}: {} is ONE's scheme, which only a .circle file can hold", out_,
            nameOf(request.recipe.precision));
    request.announce = [&](const std::string& step) { progress.begin(step); };
    run_.splitBatches();
    const Samples samples =
        samplesFor(model, run_.setupFor(model, in_, progress, isJson_), run_.inputs().request());
    Quantized quantized = withContext(in_, [&] { return quantizeModel(model, samples, request); });
    if (like)
      noteMovedPorts(like->graphs[0], quantized.result.model.graphs[0], quantized.result.notices);
    run_.endHooks();
    progress.finish();
    printNotices(run_.skipped());
    printNotices(quantized.result.notices);
    output_.save(quantized.result.model, out_);
    if (!recipeOut_.empty()) writeFile(recipeOut_, recipeAsJson(quantized.recipe));
    if (isJson_) {
      fmt::print("{}", quantizationAsJson(quantized));
    } else {
      if (quantized.steps.size() > 1) printTable(stepTable(quantized));
      fmt::print("{}\n", join(summaryOf(quantized), "\n"));
    }
    const bool dropsTooMuch = request.mostDrop && *quantized.drop > *request.mostDrop + 1e-12;
    return run_.statusAfter(dropsTooMuch ? kFoundFault : 0);
  }

 private:
  std::string in_;
  std::string out_;
  QuantizeWords words_;
  std::string like_;
  std::string recipeOut_;
  bool isJson_ = false;
  TargetOption target_;
  ModelOutput output_;
  RunArguments run_;
};

}  // namespace

Subcommand quantizeCommand() {
  return {"quantize", "Quantize a float model, and repair what that breaks",
          std::make_unique<Quantize>()};
}

}  // namespace cs
