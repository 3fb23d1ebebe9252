#include "core/workspace/recovery.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>
#include <utility>

#include "core/base/atomic_file.h"
#include "core/base/byte_source.h"
#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/format/dialect.h"
#include "core/format/model_file.h"
#include "core/format/model_writer.h"

namespace cs {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr auto kModelFile = "/model";
/// CBOR, since paths and titles need not be UTF-8. It also has what a model file cannot hold.
constexpr auto kNoteFile = "/note";

Json readNote(const std::string& folder) {
  return Json::from_cbor(ByteSource::open(folder + kNoteFile).readAll().text());
}

void writeNote(const std::string& folder, const RecoveryNote& note, Json details) {
  details["path"] = fs::absolute(note.path).string();
  details["edits"] = note.edits;
  details["time"] = std::time(nullptr);
  std::string encoded;
  Json::to_cbor(details, encoded);
  writeFile(folder + kNoteFile, encoded);
}

/// A pass can give a model operators that only the other format has.
Format formatThatHolds(const Model& model) {
  if (inexpressibleIn(model.format, model).empty()) return model.format;
  const Format other = model.format == Format::Circle ? Format::Tflite : Format::Circle;
  require(inexpressibleIn(other, model).empty(), "no format can express the model");
  return other;
}

}  // namespace

RecoverySlot::RecoverySlot(const std::string& root) {
  std::random_device random;
  folder_ = fmt::format("{}/{:08x}{:08x}", root, random(), random());
}

RecoverySlot::~RecoverySlot() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

bool RecoverySlot::lock() {
  descriptor_ = ::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
}

void RecoverySlot::makeFolder() {
  if (descriptor_ >= 0) return;
  std::error_code error;
  fs::create_directories(folder_, error);
  require(!error, "{}: cannot be written: {}", folder_, error.message());
  fs::permissions(folder_, fs::perms::owner_all, error);
  lock();
}

std::vector<std::shared_ptr<RecoverySlot>> RecoverySlot::findAbandoned(const std::string& root) {
  std::vector<std::shared_ptr<RecoverySlot>> slots;
  std::error_code error;
  for (fs::directory_iterator at(root, error), end; at != end; at.increment(error)) {
    auto slot = std::make_shared<RecoverySlot>(root);
    slot->folder_ = at->path();
    try {
      const Json note = readNote(slot->folder_);
      slot->note_ = {note.at("path"), note.at("edits"), note.at("time")};
      if (note.contains("script")) slot->note_.script = note.at("script").get<std::string>();
    } catch (const std::exception&) {
      continue;
    }
    if (slot->lock()) slots.push_back(std::move(slot));
  }
  std::ranges::sort(slots, std::greater(), [](const auto& slot) { return slot->note_.time; });
  return slots;
}

void RecoverySlot::keep(const Model& model, const RecoveryNote& note, const std::stop_token& stop) {
  const std::scoped_lock guard(mutex_);
  throwIfCancelled(stop);
  makeFolder();
  writeFile(folder_ + kModelFile, [&](AtomicFile& file) {
    writeFlatModel(model, formatThatHolds(model), [&](std::string_view bytes) {
      throwIfCancelled(stop);
      file.write(bytes);
    });
  });
  writeNote(folder_, note,
            {{"is_circle", model.format == Format::Circle},
             {"unknown_fields", model.unknownFields},
             {"file", model.file.path},
             {"size", model.file.size},
             {"holds_more", model.file.holdsMore},
             {"external_files", model.file.externalFiles}});
}

void RecoverySlot::keepScript(const std::string& path, const std::string& text,
                              const std::stop_token& stop) {
  const std::scoped_lock guard(mutex_);
  throwIfCancelled(stop);
  makeFolder();
  writeNote(folder_, {path}, {{"script", text}});
}

void RecoverySlot::clear(const std::stop_token& stop) {
  const std::scoped_lock guard(mutex_);
  if (descriptor_ < 0 || stop.stop_requested()) return;
  std::error_code ignored;
  for (const char* name : {kNoteFile, kModelFile, ""}) fs::remove(folder_ + name, ignored);
  ::close(std::exchange(descriptor_, -1));
}

bool RecoverySlot::isOriginalNewer() const {
  struct stat original{};
  return ::stat(containingFile(note_.path).c_str(), &original) == 0 &&
         original.st_mtime > note_.time;
}

Model RecoverySlot::load() const {
  Model model = loadModel(folder_ + kModelFile);
  const Json note = readNote(folder_);
  model.format = note.at("is_circle").get<bool>() ? Format::Circle : Format::Tflite;
  note.at("unknown_fields").get_to(model.unknownFields);
  note.at("file").get_to(model.file.path);
  note.at("size").get_to(model.file.size);
  note.at("holds_more").get_to(model.file.holdsMore);
  note.at("external_files").get_to(model.file.externalFiles);
  return model;
}

}  // namespace cs
