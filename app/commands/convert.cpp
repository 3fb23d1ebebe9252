#include "app/commands/commands.h"
#include "app/commands/model_output.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

class Convert : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("convert model.tflite model.circle");
    arguments.required("IN", in_, "The model");
    arguments.required("OUT", out_, "Where to write it; .circle or .tflite picks the format");
    output_.declare(arguments);
    output_.declareOverwrite(arguments);
  }

  FileUses files() const override {
    return {.model = in_, .outputs = {{out_}}, .mayReplaceModel = true};
  }

  int run() override {
    Model model = loadModel(in_);
    printNotices(model.readWarnings);
    output_.save(std::move(model), out_);
    return 0;
  }

 private:
  std::string in_;
  std::string out_;
  ModelOutput output_;
};

}  // namespace

Subcommand convertCommand() {
  return {"convert", "Change a model's format, keeping its operators and values",
          std::make_unique<Convert>()};
}

}  // namespace cs
