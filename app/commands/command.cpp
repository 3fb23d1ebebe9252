#include "app/commands/command.h"

#include <CLI/CLI.hpp>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/image.h"
#include "widgets/inputs/image_reader.h"

namespace cs {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

}  // namespace

void Arguments::required(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->required()->type_name("");
}

void Arguments::optional(const std::string& name, const std::string& placeholder,
                         std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->type_name(placeholder);
}

void Arguments::repeatable(const std::string& name, const std::string& placeholder,
                           std::vector<std::string>& values, const std::string& help) {
  app_.add_option(name, values, help)->type_name(placeholder)->allow_extra_args(false);
}

void Arguments::choice(const std::string& name, std::string& value,
                       const std::vector<std::string>& choices, const std::string& help) {
  app_.add_option(name, value, help)
      ->type_name(join(choices, "|"))
      ->check(CLI::IsMember(choices).description(""));
}

void Arguments::positive(const std::string& name, int64_t& value, int64_t most,
                         const std::string& help) {
  app_.add_option(name, value, help)
      ->type_name("N")
      ->check(CLI::Range(int64_t{1}, most).description(""));
}

void Arguments::index(const std::string& name, int64_t& value, const std::string& help) {
  app_.add_option(name, value, help)
      ->type_name("N")
      ->check(CLI::Range(int64_t{0}, int64_t{INT32_MAX}).description(""));
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

int dispatch(int argc, char** argv, Command& window,
             const std::vector<Subcommand>& subcommands) try {
  CLI::App app(
      "Inspects and debugs neural networks in Circle and TFLite files.\nWithout a subcommand, it "
      "opens the window.",
      "circlescope");
  app.set_version_flag("--version", "circlescope " CIRCLESCOPE_VERSION);
  app.require_subcommand(0, 1);
  Arguments windowArguments(app);
  window.declare(windowArguments);
  for (const Subcommand& each : subcommands) {
    Arguments arguments(*app.add_subcommand(each.name, each.summary));
    each.command->declare(arguments);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  setImageReader(readImage);
  const auto named = std::ranges::find_if(
      subcommands, [&](const Subcommand& each) { return app.got_subcommand(each.name); });
  const int status = named == subcommands.end() ? window.run() : named->command->run();
  require(std::fflush(stdout) == 0, "the output cannot be written");
  return status;
} catch (const std::exception& error) {
  fmt::print(stderr, "circlescope: {}\n", messageOf(error));
  return kFailed;
}

void printNotices(const std::vector<std::string>& notices) {
  for (const std::string& notice : notices) fmt::print(stderr, "note: {}\n", notice);
}

}  // namespace cs
