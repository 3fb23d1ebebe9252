// The parts of a Session that are about what its runs are given.

#include <algorithm>

#include "core/base/text.h"
#include "core/data/file_stamp.h"
#include "core/run/generation/generating.h"
#include "core/run/open_records.h"
#include "core/workspace/session.h"

namespace cs {
namespace {

using Stamps = std::vector<FileStamp>;

Stamps stampsOf(const InputRequest& request) {
  Stamps stamps;
  for (const InputSource& file : request.files()) stamps.emplace_back(file.argument);
  return stamps;
}

InputState recordOf(InputRequest request, const RecordsPtr& set, int64_t index,
                    std::shared_ptr<const Stamps> stamps) {
  InputRecord record = set->read(index);
  return {.request = std::move(request),
          .recordCount = set->size(),
          .record = index,
          .values = std::move(record.values),
          .notices = std::move(record.notices),
          .recordName = std::move(record.name),
          .origins = std::move(record.origins),
          .set = set,
          .stamps = std::move(stamps)};
}

}  // namespace

InputState Session::readInputs(InputRequest request, int64_t record) const {
  auto stamps = std::make_shared<const Stamps>(stampsOf(request));
  const RecordsPtr set = openRecords(facts().sharedModel(), state_.entry, request);
  return recordOf(std::move(request), set, record, std::move(stamps));
}

InputState Session::fitInputs(const std::vector<Value>& values) const {
  InputRecord record = fitRecord(facts().model(), state_.entry, values);
  return {.values = std::move(record.values),
          .given = std::move(record.given),
          .notices = std::move(record.notices)};
}

void Session::useInputs(InputState inputs) {
  stop();
  state_.inputs = std::move(inputs);
  ++state_.revisions.inputs;
}

void Session::setInputs(InputRequest request, int64_t record) {
  if (!request.sources.empty()) request.generation.reset();
  if (request.generation) {
    const std::string key = decodeSignatureOf(facts().model(), state_.signature);
    // Before anything has changed.
    openPrompt(facts().sharedModel(), key, *request.generation);
    if (entryPoint(facts().model(), key).graph != state_.entry.graph) setSignature(key);
  }
  useInputs(readInputs(std::move(request), record));
  forgetRunAnswers(false);
}

void Session::setInputValues(const std::vector<Value>& values) {
  useInputs(fitInputs(values));
  forgetRunAnswers(false);
}

void Session::selectRecord(int64_t record) {
  require(state_.inputs.set != nullptr, "the inputs have no records");
  useInputs(recordOf(state_.inputs.request, state_.inputs.set, record, state_.inputs.stamps));
  // The other answers are about every record.
  if (state_.comparesOneRecord || (state_.reference && !state_.reference->model))
    forgetComparison(false);
  askForVerdict();
}

/// Quickly, as far as the current record goes.
bool Session::mayInputFilesHaveChanged() const {
  const InputState& inputs = state_.inputs;
  if (!inputs.set || *inputs.stamps != stampsOf(inputs.request)) return true;
  try {
    // A folder's own stamp does not tell of a file that was written in place.
    if (inputs.set->isCollection()) inputs.set->read(inputs.record);
    return false;
  } catch (const Error&) {
    return true;
  }
}

void Session::followInputFiles() {
  InputState& held = state_.inputs;
  if (stampsOf(held.request).empty()) return;
  InputState fresh;
  try {
    fresh = readInputs(held.request, held.record);
  } catch (const Error& error) {
    const std::string notice =
        fmt::format("the data that was read earlier stays: {}", error.what());
    if (!held.set || std::ranges::count(held.notices, notice) > 0) return;
    held.notices.push_back(notice);
    ++state_.revisions.inputs;
    return listener_.printed(fmt::format("note: {}\n", printable(notice)), false);
  }
  const bool isSame = held.set && *fresh.stamps == *held.stamps &&
                      std::ranges::equal(fresh.values, held.values, identical);
  if (isSame) {
    held.set = std::move(fresh.set);
    return;
  }
  useInputs(std::move(fresh));
  forgetRunAnswers(false);
}

}  // namespace cs
