#include "core/workspace/file_uses.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/base/file_names.h"
#include "core/data/folder.h"
#include "core/data/list_file.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

namespace fs = std::filesystem;

struct ReadFile {
  std::string path;
  std::string_view role;
};

std::vector<std::string> filesOfData(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return withContext(path, [&] { return dataFilesIn(path); });
  std::vector<std::string> files = filesListedIn(path);
  files.push_back(path);
  return files;
}

/// Unlike a folder of inputs, a folder of tensors may mix formats.
std::vector<std::string> filesOfReference(const std::string& path) {
  std::vector<std::string> files = filesOfData(containingFile(path));
  std::error_code error;
  for (fs::recursive_directory_iterator at(path, error), end; at != end; at.increment(error)) {
    if (formatByName(at->path()) == DataFormat::Text) files.push_back(at->path());
  }
  return files;
}

std::vector<ReadFile> filesRead(const FileUses& uses) {
  std::vector<ReadFile> files;
  const auto add = [&](const std::vector<std::string>& paths, std::string_view role) {
    for (const std::string& path : paths) files.push_back({path, role});
  };
  if (!uses.mayReplaceModel) add({containingFile(uses.model)}, "the model");
  add(externalFilesOf(uses.model), "the model's data");
  add(filesOfReference(uses.reference), "the reference");
  add(externalFilesOf(uses.reference), "the reference's data");
  add({uses.script, uses.rules}, "the script");
  for (const InputSource& source : uses.inputs) {
    if (source.kind == InputSource::Kind::Path) add(filesOfData(source.argument), "an input");
  }
  return files;
}

void requireUnread(const std::string& output, const FileUses& uses) {
  std::error_code ignored;
  if (!fs::exists(output, ignored)) return;
  for (const auto& [path, role] : filesRead(uses)) {
    require(!fs::equivalent(output, path, ignored),
            "{}: writing it would replace {}{}; choose another name", output, role,
            path == output ? "" : ", " + path);
  }
}

}  // namespace

void requireSafeOutputs(const FileUses& uses) {
  std::vector<std::string> earlier;
  for (const auto& [path, extensions] : uses.outputs) {
    if (path.empty()) continue;
    requireUnread(path, uses);
    if (!extensions.empty()) requireExtension(path, extensions);
    for (const std::string& other : earlier)
      require(!isSameFile(path, other), "{}: two outputs would be written to this one file", path);
    earlier.push_back(path);
  }
}

}  // namespace cs
