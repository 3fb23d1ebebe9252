#include <deque>

#include "app/commands/commands.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/model_file.h"
#include "core/ops/save_notices.h"
#include "core/passes/driver.h"

namespace cs {
namespace {

class Optimize : public Command {
 public:
  void declare(Arguments& arguments) override {
    for (const PassDef& pass : allPasses()) {
      arguments.flag(fmt::format("--{}", pass.name), isChosen_.emplace_back(),
                     std::string(pass.summary));
    }
    arguments.required("IN", in_, "The model");
    arguments.required("OUT", out_,
                       "Where to write the result; .circle or .tflite picks the format");
  }

  int run() override {
    std::vector<const PassDef*> passes;
    for (size_t i = 0; i < isChosen_.size(); ++i) {
      if (isChosen_[i]) passes.push_back(&allPasses()[i]);
    }
    const Model model = loadModel(in_);
    const PassResult result = withContext(in_, [&] { return applyPasses(model, passes); });
    printNotices(result.notices);
    printNotices(saveNotices(result.model, out_));
    saveModel(result.model, out_);
    fmt::print("{}\n", plural(result.rewrites, "rewrite"));
    return 0;
  }

 private:
  std::deque<bool> isChosen_;
  std::string in_;
  std::string out_;
};

}  // namespace

Subcommand optimizeCommand() {
  return {"optimize", "Apply passes, under circle2circle's names", std::make_unique<Optimize>()};
}

}  // namespace cs
