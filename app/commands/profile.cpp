#include <fmt/core.h>

#include "app/commands/commands.h"
#include "core/firmware/device_profile.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

class Profile : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("profile int8.tflite ticks.log");
    arguments.required("MODEL", path_, "The model that the device ran");
    arguments.required("LOG", log_,
                       "What TFLite Micro's profiler or TFLite's benchmark_model printed");
    arguments.flag("--json", isJson_, "Print JSON");
  }

  int run() override {
    const ModelFacts facts(std::make_shared<Model>(loadModel(path_)));
    const DeviceProfile profile = loadDeviceProfile(facts, log_);
    printNotices(profile.notices);
    fmt::print("{}", (isJson_ ? profileAsJson : profileAsText)(facts.model(), profile));
    return 0;
  }

 private:
  std::string path_;
  std::string log_;
  bool isJson_ = false;
};

}  // namespace

Subcommand profileCommand() {
  return {"profile", "List the time that each operator took on a device",
          std::make_unique<Profile>()};
}

}  // namespace cs
