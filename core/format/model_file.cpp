#include "core/format/model_file.h"

#include <algorithm>
#include <filesystem>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/zip_archive.h"
#include "core/format/bundles.h"
#include "core/format/c_array.h"
#include "core/format/dialect.h"
#include "core/format/foreign_files.h"
#include "core/format/layer_folder.h"
#include "core/format/model_reader.h"
#include "core/format/model_writer.h"
#include "core/ir/buffer.h"

namespace cs {
namespace {

bool isArchive(const ByteSource& source) {
  const Bytes head = source.head(8);
  return !formatOfContent(head.text()) && startsAsZip(head.text());
}

struct Member {
  std::string name;
  std::shared_ptr<ZipReader> archive;
  size_t index;
};

/// The models in a zip, and in the .task files directly inside it.
std::vector<Member> membersOf(const ByteSource& source, const std::string& prefix = "") {
  const auto archive = std::make_shared<ZipReader>(source);
  std::vector<Member> members;
  for (size_t i = 0; i < archive->names().size(); ++i) {
    const std::string& name = archive->names()[i];
    const std::string extension = extensionOf(name);
    if (name.starts_with("__MACOSX/")) continue;
    if (extension == ".task" && prefix.empty()) {
      std::ranges::move(membersOf(ByteSource(archive->read(i)), name + "/"),
                        std::back_inserter(members));
    } else if (extension == ".tflite" || extension == ".circle" || name.starts_with("TF_LITE_")) {
      members.push_back({prefix + name, archive, i});
    }
  }
  return members;
}

Model loadFlatOrText(const ByteSource& source, const std::stop_token& stop) {
  const Bytes head = source.head(1024);
  if (const auto format = formatOfContent(head.text())) return readFlatModel(source, *format, stop);
  if (looksLikeText(head.text())) {
    require(source.size() <= limits::kSourceTextBytes, "source text is limited to {}",
            formatBytes(limits::kSourceTextBytes));
    const std::vector<Bytes> arrays = modelsInCSource(source.readAll().text());
    require(arrays.size() <= 1, "it defines {} models; keep one array in the file", arrays.size());
    if (!arrays.empty()) {
      Model model = loadFlatOrText(ByteSource(arrays[0]), stop);
      model.file.holdsMore = true;
      return model;
    }
  }
  fail("not a Circle or TFLite model: {}", describeForeignFile(head.text()));
}

Model loadMember(const ByteSource& source, const std::string& wanted, const std::stop_token& stop) {
  const std::vector<Member> members = membersOf(source);
  require(!members.empty(),
          "not a Circle or TFLite model: it is a zip archive with none inside, as Keras and "
          "PyTorch save them");
  std::vector<std::string> names;
  for (const Member& member : members) names.push_back(printable(member.name));
  const auto member =
      wanted.empty() ? members.begin() : std::ranges::find(members, wanted, &Member::name);
  require(member != members.end(), "the archive holds only {}", join(names));
  Model model = loadFlatOrText(ByteSource(member->archive->read(member->index)), stop);
  model.file.holdsMore = true;
  if (wanted.empty() && members.size() > 1) {
    model.readWarnings.push_back(fmt::format(
        "this is the first of the archive's models ({}); add #NAME to the path for another",
        join(names)));
  }
  return model;
}

std::optional<Bundle> bundleIn(const ByteSource& source) {
  return formatOfContent(source.head(8).text()) ? std::nullopt : readBundle(source);
}

Model loadSection(Bundle bundle, const std::string& wanted, const std::stop_token& stop) {
  const size_t index = findModelSection(bundle, wanted);
  const Bundle::Section& section = bundle.sections[index];
  Model model = withContext("section " + printable(section.name),
                            [&] { return loadFlatOrText(section.bytes, stop); });
  model.file.holdsMore = true;
  model.file.section = index;
  model.file.bundle = std::make_shared<Bundle>(std::move(bundle));
  return model;
}

Model loadFrom(const ByteSource& source, const std::string& member, const std::stop_token& stop) {
  std::optional<Bundle> bundle = bundleIn(source);
  require(bundle || isArchive(source) || member.empty(), "only a zip archive has members");
  Model model = bundle              ? loadSection(std::move(*bundle), member, stop)
                : isArchive(source) ? loadMember(source, member, stop)
                                    : loadFlatOrText(source, stop);
  model.file.size = source.size();
  return model;
}

void requireReadableData(const Model& model) {
  for (const Graph& graph : model.graphs) {
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      const BufferPtr& data = graph.tensors[id].data;
      if (data && !data->problem().empty()) {
        fail("cannot be written without the data of {}: {}", tensorLabel(graph, id),
             data->problem());
      }
    }
  }
}

}  // namespace

std::string containingFile(const std::string& path) {
  std::error_code ignored;
  const size_t mark = path.rfind('#');
  if (mark == std::string::npos || std::filesystem::exists(path, ignored)) return path;
  const std::string file = path.substr(0, mark);
  return std::filesystem::is_regular_file(file, ignored) || isLayerFolder(file) ? file : path;
}

Model loadModel(const std::string& path, const std::stop_token& stop) {
  return withContext(path, [&] {
    const std::string file = containingFile(path);
    const std::string member = file == path ? "" : path.substr(file.size() + 1);
    Model model = isLayerFolder(file) ? loadLayerFolder(file, member, stop)
                                      : loadFrom(ByteSource::open(file), member, stop);
    model.file.path = std::filesystem::absolute(file);
    return model;
  });
}

Model parseModel(const Bytes& content) { return loadFrom(ByteSource(content), {}, {}); }

std::vector<std::string> externalFilesOf(const std::string& path) try {
  const ByteSource source = ByteSource::open(path);
  if (!formatOfContent(source.head(8).text())) return {};
  std::vector<std::string> files = readExternalFileNames(source);
  for (std::string& name : files) name = std::filesystem::path(path).replace_filename(name);
  return files;
} catch (const Error&) {
  return {};
}

std::vector<std::string> bundledModels(const std::string& path) {
  return withContext(path, [&] {
    std::vector<std::string> paths;
    if (containingFile(path) != path || isLayerFolder(path)) return paths;
    const ByteSource source = ByteSource::open(path);
    if (const std::optional<Bundle> bundle = bundleIn(source)) {
      for (const Bundle::Section& section : bundle->sections) {
        if (section.content == Bundle::Section::Content::Model)
          paths.push_back(path + "#" + section.name);
      }
      return paths;
    }
    if (!isArchive(source)) return paths;
    for (const Member& member : membersOf(source)) paths.push_back(path + "#" + member.name);
    return paths;
  });
}

bool isSavedAsBundle(const Model& model, const std::string& path) {
  return model.file.bundle && extensionOf(path) == model.file.bundle->extension();
}

void saveModel(const Model& model, const std::string& path) {
  const auto write = [&](ByteSink sink) {
    const Format format = formatOfPath(path);
    require(!isBundlePath(path) || isSavedAsBundle(model, path),
            "only the model of a language model's {} file can be saved as one; choose .tflite",
            extensionOf(path));
    const std::vector<std::string> obstacles = inexpressibleIn(format, model);
    require(obstacles.empty(), "a .{} file cannot express:\n  {}", nameOf(format),
            join(obstacles, "\n  "));
    requireReadableData(model);
    writeFlatModel(model, format, sink);
  };
  if (isSavedAsBundle(model, path))
    return writeBundle(*model.file.bundle, model.file.section, write, path);
  writeFile(path,
            [&](AtomicFile& file) { write([&](std::string_view bytes) { file.write(bytes); }); });
}

}  // namespace cs
