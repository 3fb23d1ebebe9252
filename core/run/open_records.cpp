#include "core/run/open_records.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/run/front_end.h"
#include "core/run/generation/generating.h"

namespace cs {

RecordsPtr openRecords(const ModelPtr& model, const EntryPoint& entry,
                       const InputRequest& request) {
  if (request.generation) {
    const auto signature = std::ranges::find(model->signatures, entry.graph, &Signature::graph);
    return openPrompt(model, signature == model->signatures.end() ? "" : signature->key,
                      *request.generation);
  }
  if (!request.frontEnd.empty()) return openThroughFrontEnd(model, entry, request);
  const auto set = std::make_shared<InputSet>(model, entry, request);
  set->readLabels(model->graphs[entry.graph]);
  return set;
}

bool fits(const ModelPtr& model, const EntryPoint& entry, const InputRequest& request) try {
  openRecords(model, entry, request)->read(0);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace cs
