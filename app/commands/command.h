#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace cs {

/// Declares one command's arguments. It keeps CLI11's heavy header in one file. A name without
/// dashes is a positional argument.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void required(const std::string& name, std::string& value, const std::string& help);
  void optional(const std::string& name, const std::string& placeholder, std::string& value,
                const std::string& help);
  void repeatable(const std::string& name, const std::string& placeholder,
                  std::vector<std::string>& values, const std::string& help);
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  void positive(const std::string& name, int64_t& value, int64_t most, const std::string& help);
  /// A number from 0.
  void index(const std::string& name, int64_t& value, const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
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
