#include "app/commands/commands.h"
#include "core/format/model_file.h"
#include "core/ops/save_notices.h"

namespace cs {
namespace {

class Convert : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("convert model.tflite model.circle");
    arguments.required("IN", in_, "The model");
    arguments.required("OUT", out_, "Where to write it; .circle or .tflite picks the format");
  }

  int run() override {
    const Model model = loadModel(in_);
    printNotices(model.readWarnings);
    printNotices(saveNotices(model, out_));
    saveModel(model, out_);
    return 0;
  }

 private:
  std::string in_;
  std::string out_;
};

}  // namespace

Subcommand convertCommand() {
  return {"convert", "Change a model's format, and nothing else", std::make_unique<Convert>()};
}

}  // namespace cs
