#include "app/commands/commands.h"

int main(int argc, char** argv) {
  std::vector<cs::Subcommand> subcommands;
  for (const auto make :
       {cs::infoCommand, cs::runCommand, cs::generateCommand, cs::analyzeCommand,
        cs::optimizeCommand, cs::convertCommand, cs::extractCommand, cs::diffCommand,
        cs::compareCommand, cs::checkCommand, cs::evaluateCommand, cs::quantizeCommand,
        cs::exportCommand, cs::profileCommand, cs::renderCommand}) {
    subcommands.push_back(make());
  }
  return cs::dispatch(argc, argv, *cs::windowCommand(), subcommands);
}
