#pragma once

#include <stop_token>

#include "core/ir/model.h"

// Opening and saving, as users know them. Every error starts with the file's name.

namespace cs {

/// Opens a .circle or .tflite file, a C array that holds one, a zip of them such as a .task, a
/// .litertlm or TICO's folder of layers. Of several models it opens the first or the one that
/// generates, or with "bundle.task#detector.tflite" the one named.
Model loadModel(const std::string& path, const std::stop_token& stop = {});

/// The same for the bytes of such a file, without its name in errors.
Model parseModel(const Bytes& content);

/// The paths that open each model in a zip or a bundle. Empty for any other file.
std::vector<std::string> bundledModels(const std::string& path);

/// The file that holds the model: `path` without a "#member".
std::string containingFile(const std::string& path);

/// The files that hold the model's external buffers. None if it cannot be read.
std::vector<std::string> externalFilesOf(const std::string& path);

/// Whether saving it there writes the rest of its bundle too.
bool isSavedAsBundle(const Model& model, const std::string& path);

/// Replaces the file atomically, in the format that the extension picks. Throws, with a list, if
/// that format cannot express the model. A user's model is saved with core/passes/save_plan.h.
void saveModel(const Model& model, const std::string& path);

}  // namespace cs
