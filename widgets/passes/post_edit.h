#pragma once

#include <QString>
#include <functional>

#include "core/passes/optimize.h"

namespace cs {

class Document;

using MakeEdit = std::function<PassResult(const Model&, const std::stop_token&)>;
/// With an empty problem if the edit was made.
using EditDone = std::function<void(const QString& problem)>;

/// Makes the edit on the session's thread, and adds it to the history unless it changed nothing.
/// Without `done`, a failure is the document's to show.
void postEdit(Document& document, const std::string& title, MakeEdit make,
              std::vector<std::string> flags = {}, EditDone done = {});
void postPasses(Document& document, const std::string& title, const OptimizeRequest& request,
                EditDone done = {});

}  // namespace cs
