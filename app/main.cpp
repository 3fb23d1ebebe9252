#include "app/commands/commands.h"

int main(int argc, char** argv) {
  std::vector<cs::Subcommand> subcommands;
  for (const auto make : {cs::infoCommand, cs::runCommand, cs::optimizeCommand, cs::convertCommand,
                          cs::renderCommand}) {
    subcommands.push_back(make());
  }
  struct : cs::Command {
    void declare(cs::Arguments&) override {}
    int run() override { return 2; }
  } window;
  return cs::dispatch(argc, argv, window, subcommands);
}
