#include "app/commands/commands.h"
#include "app/commands/run_arguments.h"
#include "core/base/error.h"
#include "core/firmware/firmware_export.h"
#include "core/format/model_file.h"
#include "core/run/open_records.h"

namespace cs {
namespace {

class Export : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("export int8.tflite -o digits.cc --input cat.png");
    arguments.required("MODEL", path_, "The model");
    arguments.required("-o,--output", "NAME.cc", output_,
                       "The model's array and resolver. NAME.h goes beside it, and NAME_check.cc "
                       "with a self-test on the input");
    inputs_.declare(arguments);
  }

  FileUses files() const override {
    FileUses uses{.model = path_, .inputs = inputs_.request().files()};
    for (const std::string& file : firmwareFiles(output_)) uses.outputs.push_back({file});
    return uses;
  }

  int run() override {
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    const EntryPoint entry = withContext(path_, [&] { return entryPoint(*model, ""); });
    const InputRecord record =
        openRecords(model, entry, inputs_.request())->read(inputs_.record().value_or(0));
    printNotices(record.notices);
    const FirmwareExport result = exportFirmware(*model, record.values, output_);
    printNotices(result.notices);
    fmt::print("{}\n", result.summary);
    return 0;
  }

 private:
  std::string path_;
  std::string output_;
  InputArguments inputs_;
};

}  // namespace

Subcommand exportCommand() {
  return {"export", "Write a model as C++ source for TFLite Micro", std::make_unique<Export>()};
}

}  // namespace cs
