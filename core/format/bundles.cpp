#include "core/format/bundles.h"

#include <algorithm>
#include <numeric>

#include "core/base/atomic_file.h"
#include "core/base/division.h"
#include "core/base/text.h"
#include "core/base/zip_archive.h"
#include "core/format/flat_reader.h"
#include "core/format/protobuf_fields.h"

namespace cs {
namespace {

using Section = Bundle::Section;
using Content = Section::Content;

constexpr int64_t kHeaderStart = 32;
constexpr int64_t kLongestHeader = 16 << 20;
constexpr int64_t kMostSections = 1024;
constexpr int64_t kAlignment = 16 << 10;
constexpr std::string_view kTaskModel = "TF_LITE_";

// The header's tables. Their other fields are kept as they are.
constexpr fb::TableInfo kHeaderTable{"header", INT16_MAX};
constexpr fb::Link kSectionList{1};
constexpr fb::Link kEntries{0};
constexpr fb::Scalar<uint64_t> kBegin{1, 0};
constexpr fb::Scalar<uint64_t> kEnd{2, 0};
constexpr fb::Scalar<uint8_t> kType{3, 0};
constexpr fb::Link kKey{0};
constexpr fb::Scalar<uint8_t> kValueTag{1, 0};
constexpr fb::Link kValue{2};
constexpr uint8_t kTextTag = 9;

struct SectionType {
  Content content;
  std::string_view name;
  std::string_view description;
};

SectionType sectionType(uint8_t code) {
  switch (code) {
    case 3: return {Content::Model, "model", "a TFLite model"};
    case 4: return {Content::SentencePiece, "tokenizer", "a SentencePiece tokenizer"};
    case 5: return {Content::Settings, "metadata", "settings for generating"};
    case 6: return {Content::Other, "tokenizer", "a Hugging Face tokenizer"};
    case 7: return {Content::Other, "weights", "a model's external weights"};
    case 8: return {Content::Other, "executor", "settings for the runtime"};
    default: return {Content::Other, "data", "other data"};
  }
}

Bytes headerOf(const ByteSource& file) {
  const auto end = file.read(0, kHeaderStart).read<uint64_t>(24);
  require(end > kHeaderStart && end <= static_cast<uint64_t>(std::min(file.size(), kLongestHeader)),
          "its header is said to end at byte {} of {}", end, file.size());
  return file.read(0, static_cast<int64_t>(end));
}

std::vector<fb::Table> sectionTables(fb::Reader& reader) {
  const fb::Table list = reader.root(kHeaderTable).table(kSectionList, kHeaderTable);
  require(list.count(kEntries) <= kMostSections, "it lists more sections than the limit of {}",
          kMostSections);
  return list.tables(kEntries, kHeaderTable);
}

std::string modelTypeOf(const fb::Table& section) {
  for (const fb::Table& entry : section.tables(kEntries, kHeaderTable)) {
    if (entry.text(kKey) == "model_type" && entry[kValueTag] == kTextTag)
      return entry.table(kValue, kHeaderTable).text(fb::Link{0});
  }
  return {};
}

Bundle readLiteRtLm(const ByteSource& file) {
  Bundle bundle{Bundle::Kind::LiteRtLm, file};
  const Bytes header = headerOf(file);
  fb::Reader reader(header.slice(kHeaderStart, header.size() - kHeaderStart));
  for (const fb::Table& table : sectionTables(reader)) {
    const SectionType type = sectionType(table[kType]);
    const auto begin = static_cast<int64_t>(table[kBegin]);
    const auto end = static_cast<int64_t>(table[kEnd]);
    require(begin >= header.size() && end >= begin && end <= file.size(),
            "section {}, {}, is said to lie from byte {} to {} of {}", bundle.sections.size(),
            type.description, table[kBegin], table[kEnd], file.size());
    std::string name = type.content == Content::Model ? modelTypeOf(table) : "";
    if (name.empty()) name = type.name;
    while (std::ranges::count(bundle.sections, name, &Section::name) > 0)
      name += fmt::format("_{}", bundle.sections.size());
    bundle.sections.push_back(
        {name, type.content, std::string(type.description), file.slice(begin, end - begin)});
  }
  return bundle;
}

std::optional<Bundle> readTask(const ByteSource& file) {
  const ZipReader archive(file);
  const auto isModel = [](const std::string& name) { return name.starts_with(kTaskModel); };
  if (std::ranges::none_of(archive.names(), isModel)) return std::nullopt;
  require(std::ssize(archive.names()) <= kMostSections,
          "the bundle has more entries than the limit of {}", kMostSections);
  Bundle bundle{Bundle::Kind::Task, file};
  for (const std::string& name : archive.names()) {
    // Its settings are another message than a .litertlm's.
    const bool holdsModel = isModel(name) || extensionOf(name) == ".tflite";
    const SectionType type = sectionType(holdsModel ? 3 : name == "TOKENIZER_MODEL" ? 4 : 1);
    bundle.sections.push_back({name, type.content, std::string(type.description),
                               archive.inPlace(bundle.sections.size())});
  }
  return bundle;
}

void copy(const ByteSource& source, ByteSink write) {
  constexpr int64_t kPiece = 16 << 20;
  for (int64_t at = 0; at < source.size(); at += kPiece)
    write(source.read(at, std::min(kPiece, source.size() - at)).text());
}

void writeLiteRtLm(const Bundle& bundle, size_t replaced, FunctionRef<void(ByteSink)> write,
                   AtomicFile& file) {
  const Bytes header = headerOf(bundle.file);
  fb::Reader reader(header.slice(kHeaderStart, header.size() - kHeaderStart));
  const std::vector<fb::Table> tables = sectionTables(reader);
  int64_t size = 0;
  const auto append = [&](std::string_view bytes) {
    file.write(bytes);
    size += std::ssize(bytes);
  };
  const auto markHere = [&](const fb::Table& table, fb::Scalar<uint64_t> field) {
    file.writeAt(kHeaderStart + table.positionOf(field), asText(&size, 1));
  };
  append(header.text());
  for (size_t i = 0; i < tables.size(); ++i) {
    append(std::string(roundedUp(size, kAlignment) - size, '\0'));
    markHere(tables[i], kBegin);
    i == replaced ? write(append) : copy(bundle.sections[i].bytes, append);
    markHere(tables[i], kEnd);
  }
}

SpecialTokens::Token tokenIn(std::string_view message) {
  SpecialTokens::Token token{.text = std::string(protobuf::fieldOf(message, 2).bytes)};
  for (const protobuf::Field& ids : protobuf::fieldsOf(protobuf::fieldOf(message, 1).bytes)) {
    if (!ids.hasBytes) token.ids.push_back(static_cast<int64_t>(ids.number));
    for (std::string_view packed = ids.bytes; !packed.empty();)
      token.ids.push_back(static_cast<int64_t>(protobuf::takeVarint(packed)));
  }
  return token;
}

}  // namespace

std::optional<Bundle> readBundle(const ByteSource& source) {
  const Bytes head = source.head(8);
  if (head.text() == "LITERTLM")
    return withContext("the bundle is damaged", [&] { return readLiteRtLm(source); });
  return startsAsZip(head.text()) ? readTask(source) : std::nullopt;
}

size_t findModelSection(const Bundle& bundle, const std::string& name) {
  const auto generates = [](const Section& each) {
    return lowerCase(each.name) == "tf_lite_prefill_decode";
  };
  std::optional<size_t> found;
  std::vector<std::string> held;
  for (const Section& each : bundle.sections) {
    const bool isWanted =
        name.empty() ? !found || generates(each) : lowerCase(each.name) == lowerCase(name);
    if (each.content == Content::Model && isWanted) found = held.size();
    held.push_back(fmt::format("{} ({}, {})", printable(each.name), each.description,
                               formatBytes(each.bytes.size())));
  }
  require(found.has_value(), "the bundle has no model{}; it holds {}",
          name.empty() ? "" : " '" + printable(name) + "'", held.empty() ? "nothing" : join(held));
  return *found;
}

void writeBundle(const Bundle& bundle, size_t replaced, FunctionRef<void(ByteSink)> write,
                 const std::string& path) {
  if (bundle.kind == Bundle::Kind::LiteRtLm)
    return writeFile(path, [&](AtomicFile& file) { writeLiteRtLm(bundle, replaced, write, file); });
  std::vector<ZipEntry> entries;
  for (const Section& section : bundle.sections) {
    std::vector<Bytes> parts;
    const auto keep = [&](std::string_view bytes) { parts.push_back(Bytes::copyOf(bytes)); };
    withContext(path,
                [&] { entries.size() == replaced ? write(keep) : copy(section.bytes, keep); });
    entries.push_back({section.name, std::move(parts)});
  }
  writeZipFile(path, entries);
}

SpecialTokens specialTokensOf(const Bundle& bundle) {
  SpecialTokens tokens;
  const Section* settings = bundle.find(Content::Settings);
  if (!settings) return tokens;
  const Bytes message = settings->bytes.readAll();
  withContext("the bundle's settings are damaged", [&] {
    for (const protobuf::Field& field : protobuf::fieldsOf(message.text())) {
      if (field.id == 1) tokens.start = tokenIn(field.bytes);
      if (field.id == 2) tokens.stops.push_back(tokenIn(field.bytes));
    }
  });
  return tokens;
}

}  // namespace cs
