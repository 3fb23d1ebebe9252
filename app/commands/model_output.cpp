#include "app/commands/model_output.h"

namespace cs {

void ModelOutput::declare(Arguments& arguments) {
  arguments.flag("--no-origins", dropsOrigins_,
                 "Leave out the tables that say which operators each one came from");
}

void ModelOutput::declareOverwrite(Arguments& arguments) {
  arguments.flag("--overwrite", overwrites_,
                 "Replace IN even if it holds something that the new file may lose");
}

void ModelOutput::save(Model model, const std::string& path, bool isMuted) const {
  const SavePlan plan =
      planSave(std::move(model), path, {.keepsOrigins = !dropsOrigins_, .overwrites = overwrites_});
  if (!isMuted) printNotices(plan.notices);
  carryOut(plan);
  const std::string remark = remarkOnOrigins(plan);
  if (!isMuted && !remark.empty()) printNotices({remark + "; --no-origins leaves them out"});
}

}  // namespace cs
