#include "core/inputs/inputs.h"

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "core/inputs/input_words.h"
#include "core/ir/constant.h"

namespace cs {
namespace {

using Kind = InputSource::Kind;

/// The first input that is `free` and that the name means. Any fits an empty name.
int64_t findFreeInput(const Graph& graph, const EntryPoint& entry, const std::string& name,
                      FunctionRef<bool(int64_t)> free) {
  for (int spelling = 0; spelling < 3; ++spelling) {
    for (int64_t i = 0; i < std::ssize(entry.inputs); ++i) {
      const EntryPoint::Port& port = entry.inputs[i];
      const std::string own = spelling == 0   ? graph.tensors[port.tensor].name
                              : spelling == 1 ? port.alias
                                              : fmt::format("arr_{}", i);
      if ((name.empty() || name == own) && free(i)) return i;
    }
  }
  return -1;
}

[[noreturn]] void rejectName(const Graph& graph, const EntryPoint& entry, const std::string& name) {
  std::vector<std::string> names;
  for (const EntryPoint::Port& port : entry.inputs)
    names.push_back(tensorLabel(graph, port.tensor));
  fail("no input is left for {}; the model's inputs are {}",
       name.empty() ? "it" : "'" + printable(name) + "'", names.empty() ? "none" : join(names));
}

/// Inputs with the same seed still differ.
uint64_t seedFor(const std::string& text, size_t input) {
  uint32_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  require(text.empty() || (error == std::errc() && end == text.data() + text.size()),
          "the seed '{}' is not a whole number from 0 to {}", printable(text), UINT32_MAX);
  return (uint64_t{seed} << 32) + input;
}

}  // namespace

InputSet::InputSet(ModelPtr model, EntryPoint entry, InputRequest request)
    : model_(std::move(model)), entry_(std::move(entry)), request_(std::move(request)) {
  for (const InputSource& given : request_.sources) {
    // Sources that name their input choose first.
    const auto place = given.input.empty() ? sources_.end()
                                           : std::ranges::find_if(sources_, [](const Source& each) {
                                               return each.given.input.empty();
                                             });
    Source& source = *sources_.insert(place, {given, nullptr});
    if (source.given.kind != Kind::Path) continue;
    const std::string& path = source.given.argument;
    source.data = withContext(path, [&] { return openDataSet(path); });
    const int64_t size = source.data->size();
    require(size == 1 || size_ == 1 || size == size_,
            "{}: it has {} records, where another input has {}", path, size, size_);
    size_ = std::max(size_, size);
    isCollection_ |= source.data->isCollection();
    for (const std::string& notice : source.data->notices())
      notices_.push_back(fmt::format("{}: {}", path, notice));
  }
  if (request_.isSequence && !isCollection_) splitSequence();
}

std::vector<InputSet::Binding> InputSet::bind(int64_t index) const {
  const Graph& graph = model_->graphs[entry_.graph];
  std::vector<Binding> bindings(entry_.inputs.size());
  const auto isFree = [&](int64_t input) { return bindings[input].source == nullptr; };
  const auto claim = [&](const std::string& name, bool mayTakeTheOnlyInput) {
    const int64_t input = findFreeInput(graph, entry_, name, isFree);
    if (input < 0 && mayTakeTheOnlyInput && bindings.size() == 1 && isFree(0)) return int64_t{0};
    if (input < 0) rejectName(graph, entry_, name);
    return input;
  };

  for (const Source& source : sources_) {
    const std::string& named = source.given.input;
    const int64_t record = source.data && source.data->size() > 1 ? index : 0;
    std::string context = source.data ? source.given.argument : spell(source.given);
    if (source.data && source.data->isCollection())
      context += ": " + printable(source.data->nameOf(record));
    withContext(context, [&] {
      const std::vector<Datum> data =
          source.data ? source.data->read(record) : std::vector<Datum>(1);
      if (named.empty()) {
        for (const Datum& datum : data)
          bindings[claim(datum.name, data.size() == 1)] = {&source, datum, context};
        return;
      }
      const int64_t input = claim(named, false);
      const auto own = std::ranges::find_if(data, [&](const Datum& datum) {
        return data.size() == 1 ||
               findFreeInput(graph, entry_, datum.name, [&](int64_t i) { return i == input; }) >= 0;
      });
      require(own != data.end(), "none of its {} arrays is named '{}' or arr_{}", data.size(),
              printable(named), input);
      bindings[input] = {&source, *own, context};
    });
  }
  return bindings;
}

void InputSet::splitSequence() {
  const Graph& graph = model_->graphs[entry_.graph];
  const std::vector<Binding> bindings = bind(0);
  sequences_.resize(bindings.size());
  bool hasLength = false;
  for (size_t i = 0; i < bindings.size(); ++i) {
    const Datum& datum = bindings[i].datum;
    if (!datum.value || datum.form == Datum::Form::Image) continue;
    withContext(bindings[i].context, [&] {
      sequences_[i] = arrayFor(datum, graph.tensors[entry_.inputs[i].tensor], true, notices_);
      const Shape& shape = sequences_[i].shape();
      require(!shape.empty() && shape[0] > 0, "a sequence needs a first axis with entries");
      require(!hasLength || shape[0] == size_, "it has {} entries, where another input has {}",
              shape[0], size_);
      size_ = shape[0];
      hasLength = true;
    });
  }
  isCollection_ = true;
}

void InputSet::addInput(const Binding& binding, InputRecord& record) const {
  const Graph& graph = model_->graphs[entry_.graph];
  const size_t input = record.values.size();
  const TensorId id = entry_.inputs[input].tensor;
  const Tensor& tensor = graph.tensors[id];
  if (!binding.source) {
    const std::string label = fmt::format("input '{}'", tensorLabel(graph, id));
    require(tensor.data || sources_.empty(), "{} has no data; it takes {}", label,
            formatType(tensor.type));
    return withContext(label, [&] {
      record.addFitted(tensor.data ? decodeConstant(graph, id) : randomValue(tensor.type, input));
    });
  }
  withContext(binding.context, [&] {
    const InputSource& source = binding.source->given;
    if (source.kind == Kind::Random)
      return record.addFitted(randomValue(tensor.type, seedFor(source.argument, input)));
    if (source.kind == Kind::Constant)
      return record.addFitted(constantValue(tensor.type, source.argument));
    record.add(arrayFor(binding.datum, *model_, {entry_.graph, id}, request_.image, record.notices),
               tensor);
  });
}

Records::Provenance InputSet::provenance() const {
  if (sources_.empty()) return Provenance::Default;
  const auto isRandom = [](const Source& source) { return source.given.kind == Kind::Random; };
  return std::ranges::all_of(sources_, isRandom) ? Provenance::Random : Provenance::Data;
}

InputRecord InputSet::load(int64_t index) const {
  InputRecord record;
  record.notices = notices_;
  if (isCollection_) record.name = fmt::format("record {}", index);
  const auto naming = std::ranges::find_if(sources_, [&](const Source& source) {
    return source.data && source.data->isCollection() && source.data->size() == size_;
  });
  if (naming != sources_.end()) record.name = naming->data->nameOf(index);

  std::vector<Binding> bindings = bind(index);
  for (size_t i = 0; i < bindings.size(); ++i) {
    Binding& binding = bindings[i];
    if (!sequences_.empty() && sequences_[i])
      binding.datum = {"", Datum::Form::Array, sequences_[i].entry(index)};
    addInput(binding, record);
    record.origins.push_back({binding.source ? binding.source->given : InputSource(),
                              binding.datum.form == Datum::Form::Image});
  }
  return record;
}

RecordsPtr openRecords(ModelPtr model, EntryPoint entry, InputRequest request) {
  return std::make_shared<InputSet>(std::move(model), std::move(entry), std::move(request));
}

bool fits(const ModelPtr& model, const EntryPoint& entry, const InputRequest& request) try {
  InputSet(model, entry, request).read(0);
  return true;
} catch (const Error&) {
  return false;
}

std::vector<InputSource> namedSources(const Graph& graph, const EntryPoint& entry,
                                      std::vector<InputSource> sources) {
  std::vector<InputSource> named;
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    const Tensor& tensor = graph.tensors[entry.inputs[i].tensor];
    // An input with data of its own keeps it, as it does without any source.
    if (tensor.data && sources[i].kind == Kind::Random && sources[i].argument.empty()) continue;
    const bool isOwnName =
        !tensor.name.empty() && tensor.name.find('=') == std::string::npos &&
        findFreeInput(graph, entry, tensor.name, [](int64_t) { return true; }) == i;
    sources[i].input = isOwnName ? tensor.name : fmt::format("arr_{}", i);
    named.push_back(sources[i]);
  }
  return named;
}

std::vector<InputSource> sourcesByInput(const Graph& graph, const EntryPoint& entry,
                                        const InputRequest& request) {
  std::vector<InputSource> sources(entry.inputs.size());
  std::vector<bool> isTaken(sources.size());
  for (const InputSource& source : request.sources) {
    const int64_t input =
        findFreeInput(graph, entry, source.input, [&](int64_t i) { return !isTaken[i]; });
    if (input < 0) continue;
    sources[input] = source;
    isTaken[input] = true;
  }
  return sources;
}

}  // namespace cs
