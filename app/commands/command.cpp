#include "app/commands/command.h"

#include <CLI/CLI.hpp>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/image.h"
#include "core/python/pictures.h"

namespace cs {
namespace {

constexpr auto kVersionLine = "circlescope " CIRCLESCOPE_VERSION;
constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

std::string termOf(std::string name, const std::string& placeholder) {
  if (const size_t comma = name.find(','); comma != std::string::npos) name.insert(comma + 1, " ");
  return placeholder.empty() ? name : name + " " + placeholder;
}

void declareWindow(CLI::App& app, Command& window, const std::vector<Subcommand>& subcommands) {
  HelpPage page{
      .summary = "Inspect and debug neural networks in Circle and TFLite files",
      .usages = {"[MODEL] [OPTIONS]        opens the window",
                 "SUBCOMMAND [OPTIONS]     works without a display", "[SUBCOMMAND] --help",
                 "--version"},
      .closing =
          "The exit status is 0 for success, 1 for a failure, 2 for wrong usage, and 3 if "
          "compare or check finds a fault."};
  for (const Subcommand& each : subcommands) page.add("Subcommands", {each.name, each.summary});
  Arguments arguments(app, std::move(page));
  window.declare(arguments);
  std::move(arguments).finish();
}

void declareSubcommand(CLI::App& app, const Subcommand& subcommand) {
  Arguments arguments(*app.add_subcommand(subcommand.name), {.summary = subcommand.summary});
  subcommand.command->declare(arguments);
  std::move(arguments).finish();
}

std::string usageMessage(const CLI::App* app, const CLI::Error& error) {
  const std::vector<CLI::App*> named = app->get_subcommands();
  const std::vector<std::string> extra = app->remaining();
  // The window has taken the first of two words for its model.
  const bool isMistyped = named.empty() && !extra.empty() && !extra[0].starts_with('-');
  return fmt::format(
      "circlescope: {}\nTry 'circlescope {}--help'.\n",
      printable(isMistyped ? fmt::format("'{}' is not a subcommand, and the window opens one model",
                                         app->get_option("MODEL")->as<std::string>())
                           : error.what()),
      named.empty() ? "" : named[0]->get_name() + " ");
}

/// Where nothing closer to the cause has said so, running out of memory names the command's model.
int runSubcommand(Command& command, const CLI::App& app) try {
  return command.run();
} catch (const std::bad_alloc& error) {
  const auto required = app.get_options(&CLI::Option::get_required);
  fail("{}: {}", required.empty() ? app.get_name() : required[0]->as<std::string>(),
       messageOf(error));
}

}  // namespace

void Arguments::describe(const std::string& name, const std::string& placeholder,
                         const std::string& help) {
  page_.add(name.starts_with('-') ? heading_ : "Arguments", {termOf(name, placeholder), help});
}

void Arguments::required(const std::string& name, std::string& value, const std::string& help) {
  required(name, "", value, help);
}

void Arguments::required(const std::string& name, const std::string& placeholder,
                         std::string& value, const std::string& help) {
  app_.add_option(name, value)->required();
  page_.add("Arguments", {termOf(name, placeholder), help});
  synopsis_ += " " + termOf(name.substr(0, name.find(',')), placeholder);
}

void Arguments::optional(const std::string& name, const std::string& placeholder,
                         std::string& value, const std::string& help) {
  app_.add_option(name, value);
  describe(name, placeholder, help);
}

void Arguments::repeatable(const std::string& name, const std::string& placeholder,
                           std::vector<std::string>& values, const std::string& help) {
  app_.add_option(name, values)->allow_extra_args(false);
  describe(name, placeholder, help);
}

void Arguments::choice(const std::string& name, std::string& value,
                       const std::vector<std::string>& choices, const std::string& help) {
  app_.add_option(name, value)->check(CLI::IsMember(choices));
  describe(name, join(choices, "|"), help);
}

void Arguments::positive(const std::string& name, int64_t& value, int64_t most,
                         const std::string& help) {
  app_.add_option(name, value)->check(CLI::Range(int64_t{1}, most));
  describe(name, "N", help);
}

void Arguments::index(const std::string& name, int64_t& value, const std::string& help) {
  app_.add_option(name, value)->check(CLI::Range(int64_t{0}, int64_t{INT32_MAX}));
  describe(name, "N", help);
}

void Arguments::real(const std::string& name, const std::string& placeholder,
                     std::optional<double>& value, double least, double most,
                     const std::string& help) {
  app_.add_option(name, value)->check(CLI::Range(least, most));
  describe(name, placeholder, help);
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value);
  describe(name, "", help);
}

void Arguments::versionFlag() {
  app_.set_version_flag("--version", kVersionLine);
  describe("--version", "", "Print the version");
}

void Arguments::finish() && {
  const bool hasOptions = page_.sections.size() > 1;
  if (page_.usages.empty())
    page_.usages = {app_.get_name() + synopsis_ + (hasOptions ? " [OPTIONS]" : "")};
  app_.formatter_fn([page = std::move(page_)](auto&&...) { return page.text(); });
}

int dispatch(int argc, char** argv, Command& window,
             const std::vector<Subcommand>& subcommands) try {
  CLI::App app;
  app.set_version_flag("--version", kVersionLine);
  app.require_subcommand(0, 1);
  app.failure_message(usageMessage);
  declareWindow(app, window, subcommands);
  for (const Subcommand& each : subcommands) declareSubcommand(app, each);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  setImageReader(readWithPillow);
  const auto named = std::ranges::find_if(
      subcommands, [&](const Subcommand& each) { return app.got_subcommand(each.name); });
  const bool isWindow = named == subcommands.end();
  requireSafeOutputs((isWindow ? window : *named->command).files());
  const int status =
      isWindow ? window.run() : runSubcommand(*named->command, *app.get_subcommands()[0]);
  require(std::fflush(stdout) == 0, "the output cannot be written");
  return status;
} catch (const std::exception& error) {
  // Unlike fmt::print, this does not throw where stderr is full or closed.
  std::fputs(fmt::format("circlescope: {}\n", messageOf(error)).c_str(), stderr);
  return dynamic_cast<const WrongUsage*>(&error) ? kWrongUsage : kFailed;
}

void printNotices(const std::vector<std::string>& notices) {
  for (const std::string& notice : notices) fmt::print(stderr, "note: {}\n", printable(notice));
}

}  // namespace cs
