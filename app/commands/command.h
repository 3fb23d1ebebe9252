#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "app/commands/help.h"
#include "core/workspace/file_uses.h"

namespace CLI {
class App;
}

namespace cs {

/// Declares one command's arguments, and writes its help. It keeps CLI11's heavy header in one
/// file. A name without dashes is a positional argument.
class Arguments {
 public:
  Arguments(CLI::App& app, HelpPage page) : app_(app), page_(std::move(page)) {}

  /// The heading of the options that follow; by default "Options".
  void section(std::string heading = "Options") { heading_ = std::move(heading); }
  /// A command line, without the program's name.
  void example(std::string words) { page_.examples.push_back(std::move(words)); }

  void required(const std::string& name, std::string& value, const std::string& help);
  void required(const std::string& name, const std::string& placeholder, std::string& value,
                const std::string& help);
  void optional(const std::string& name, const std::string& placeholder, std::string& value,
                const std::string& help);
  void repeatable(const std::string& name, const std::string& placeholder,
                  std::vector<std::string>& values, const std::string& help);
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  void positive(const std::string& name, int64_t& value, int64_t most, const std::string& help);
  /// A number from 0.
  void index(const std::string& name, int64_t& value, const std::string& help);
  void real(const std::string& name, const std::string& placeholder, std::optional<double>& value,
            double least, double most, const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);

  /// It prints the program's version, and nothing is run.
  void versionFlag();

  /// Once all are declared.
  void finish() &&;

 private:
  void describe(const std::string& name, const std::string& placeholder, const std::string& help);

  CLI::App& app_;
  HelpPage page_;
  std::string heading_ = "Options";
  /// The required arguments, as the usage line has them.
  std::string synopsis_;
};

/// Arguments that do not go together. It gives status 2.
class WrongUsage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  /// Once the arguments are parsed. A command that writes must say what, and what it reads.
  virtual FileUses files() const { return {}; }
  /// Returns the exit status. An Error gives status 1.
  virtual int run() = 0;
};

struct Subcommand {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

/// Parses the command line and runs a subcommand, or `window` if none is named.
int dispatch(int argc, char** argv, Command& window, const std::vector<Subcommand>& subcommands);

/// On stderr, so that stdout holds only the result.
void printNotices(const std::vector<std::string>& notices);

}  // namespace cs
