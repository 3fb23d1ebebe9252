// Build tool: turns the .fbs files into light headers, in place of flatc's heavy ones.
//
//   core/ir/codes.gen.h       enums Op and DType
//   core/ir/options.gen.h     a plain struct per option table
//   core/ir/schema.gen.cpp    the same tables as data, for reading, writing and display
//   core/format/fields.gen.h  field numbers and union tags of all other tables

#include <flatbuffers/idl.h>
#include <flatbuffers/util.h>
#include <fmt/core.h>

#include <cctype>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

namespace fb = flatbuffers;
using fmt::format;

std::string camelCase(const std::string& name, bool capital) {
  std::string result;
  for (const char c : name) {
    if (c != '_') result += static_cast<char>(capital ? std::toupper(c) : std::tolower(c));
    capital = c == '_' || std::isdigit(c) != 0;
  }
  return result;
}

bool isIn(const fb::Definition& definition, const std::string& file) {
  return definition.file.ends_with(file);
}

std::string enumName(const fb::EnumDef& def) {
  if (def.name == "TensorType") return "DType";
  if (def.name == "BuiltinOperator") return "Op";
  if (def.name == "ActivationFunctionType") return "Activation";
  return def.name;
}

std::string scalarName(fb::BaseType type) {
  if (type == fb::BASE_TYPE_BOOL) return "bool";
  if (type == fb::BASE_TYPE_FLOAT) return "float";
  const bool isUnsigned = fb::IsUnsigned(type);
  return format("{}int{}_t", isUnsigned ? "u" : "", 8 * fb::SizeOf(type));
}

bool isVector(const fb::Type& type) { return type.base_type == fb::BASE_TYPE_VECTOR; }
bool isText(const fb::Type& type) {
  return type.base_type == fb::BASE_TYPE_STRING ||
         (isVector(type) && type.element == fb::BASE_TYPE_UCHAR);
}

std::string declareEnum(const fb::EnumDef& def) {
  std::string text = format("enum class {} : int32_t {{\n", enumName(def));
  for (const fb::EnumVal* value : def.Vals()) {
    const std::string name = def.is_union ? value->name : camelCase(value->name, true);
    text += format("  {} = {},\n", name, value->GetAsInt64());
  }
  return text + "};\n";
}

std::string describeEnum(const fb::EnumDef& def) {
  std::string text = format("constexpr Enumerator k{}[] = {{\n", enumName(def));
  for (const fb::EnumVal* value : def.Vals()) {
    text += format("    {{{}, \"{}\"}},\n", value->GetAsInt64(), value->name);
  }
  return text + "};\n";
}

std::string declareMember(const fb::FieldDef& field) {
  const fb::Type& type = field.value.type;
  const std::string name = camelCase(field.name, false);
  if (isText(type)) return format("std::string {}{{}}", name);
  if (isVector(type)) {
    return format("std::vector<{}> {}{{}}", fb::IsFloat(type.element) ? "float" : "int64_t", name);
  }
  const std::string cpp = type.enum_def ? enumName(*type.enum_def) : scalarName(type.base_type);
  return format("{0} {1} = static_cast<{0}>({2})", cpp, name, field.value.constant);
}

std::string declareOptions(const fb::StructDef& def, int tag) {
  std::string members;
  std::string visits;
  for (const fb::FieldDef* field : def.fields.vec) {
    members += format("  {};\n", declareMember(*field));
    visits += format(" visit({});", camelCase(field->name, false));
  }
  return format(
      "struct {} {{\n  static constexpr int kTag = {};\n{}"
      "  void forEachField([[maybe_unused]] auto visit) {{{} }}\n}};\n",
      def.name, tag, members, visits);
}

std::string describeFields(const fb::StructDef& def) {
  std::string text = format("constexpr OptionField k{}[] = {{\n", def.name);
  for (const fb::FieldDef* field : def.fields.vec) {
    const fb::Type& type = field->value.type;
    const fb::BaseType scalar = isVector(type) ? type.element : type.base_type;
    const std::string storage = scalar == fb::BASE_TYPE_STRING ? "text" : scalarName(scalar);
    text += format("    {{\"{}\", Storage::{}, {}, {}, {}}},\n", field->name,
                   camelCase(storage.substr(0, storage.find('_')), true), isVector(type),
                   fb::IsInteger(type.base_type) ? field->value.constant : "0",
                   type.enum_def ? "k" + enumName(*type.enum_def) : "{}");
  }
  return text + "};\n";
}

std::string declareFields(const fb::StructDef& def) {
  std::string text = format("struct {0} {{\n  static constexpr TableInfo kInfo{{\"{0}\", {1}}};\n",
                            def.name, def.fields.vec.size());
  int id = 0;
  for (const fb::FieldDef* field : def.fields.vec) {
    const fb::Type& type = field->value.type;
    const std::string name = camelCase(field->name, false);
    if (fb::IsScalar(type.base_type)) {
      text += format("  static constexpr Scalar<{}> {}{{{}, {}}};\n", scalarName(type.base_type),
                     name, id, field->value.constant);
    } else if (isVector(type) && fb::IsScalar(type.element)) {
      text +=
          format("  static constexpr Array<{}> {}{{{}}};\n", scalarName(type.element), name, id);
    } else {
      text += format("  static constexpr Link {}{{{}}};\n", name, id);
    }
    ++id;
  }
  return text + "};\n";
}

struct Output {
  std::string codes;
  std::string options;
  std::string schema;
  std::string fields;
};

void addOptionTables(const fb::Parser& parser, Output& out) {
  std::string tables;
  for (const bool second : {false, true}) {
    const fb::EnumDef* members =
        parser.enums_.Lookup(second ? "BuiltinOptions2" : "BuiltinOptions");
    for (const fb::EnumVal* member : members->Vals()) {
      const fb::StructDef* def = member->union_type.struct_def;
      if (!def) continue;
      const int tag = static_cast<int>(member->GetAsInt64()) + (second ? 256 : 0);
      const bool hasFields = !def->fields.vec.empty();
      out.options += declareOptions(*def, tag);
      if (hasFields) out.schema += describeFields(*def);
      tables +=
          format("    {{{}, \"{}\", {}}},\n", tag, def->name, hasFields ? "k" + def->name : "{}");
    }
  }
  out.schema += format("constexpr OptionTable kTables[] = {{\n{}}};\n", tables);
}

Output generate(const fb::Parser& parser) {
  Output out;
  for (const fb::EnumDef* def : parser.enums_.vec) {
    if (isIn(*def, "codes.fbs") || isIn(*def, "options.fbs")) {
      if (def->is_union) continue;
      (isIn(*def, "codes.fbs") ? out.codes : out.options) += declareEnum(*def);
      out.schema += describeEnum(*def);
    } else {
      out.fields += format("struct {}Tag {{\n", def->name);
      for (const fb::EnumVal* value : def->Vals()) {
        out.fields +=
            format("  static constexpr uint8_t k{} = {};\n",
                   def->is_union ? value->name : camelCase(value->name, true), value->GetAsInt64());
      }
      out.fields += "};\n";
    }
  }
  addOptionTables(parser, out);
  for (const fb::StructDef* def : parser.structs_.vec) {
    if (!isIn(*def, "options.fbs")) out.fields += declareFields(*def);
  }
  out.schema +=
      "std::span<const OptionTable> optionTables() { return kTables; }\n"
      "std::span<const Enumerator> opcodeNames() { return kOp; }\n"
      "std::span<const Enumerator> dtypeNames() { return kDType; }\n";
  return out;
}

void write(const std::filesystem::path& path, const std::string& includes, const std::string& space,
           const std::string& body) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << format("// Generated from core/format/schema.\n{}{}\nnamespace {} {{\n{}}}\n",
                 path.extension() == ".h" ? "#pragma once\n" : "", includes, space, body);
}

}  // namespace

int main(int argc, char** argv) try {
  std::string source;
  fb::Parser parser;
  if (argc != 3 || !fb::LoadFile(argv[1], false, &source)) {
    throw std::runtime_error("usage: generate_schema SCHEMA.fbs OUTPUT_FOLDER");
  }
  if (!parser.Parse(source.c_str(), nullptr, argv[1])) throw std::runtime_error(parser.error_);
  const Output out = generate(parser);
  const std::filesystem::path core = std::filesystem::path(argv[2]) / "core";
  write(core / "ir/codes.gen.h", "#include <cstdint>\n", "cs", out.codes);
  write(core / "ir/options.gen.h",
        "#include <string>\n#include <vector>\n#include \"core/ir/codes.gen.h\"\n", "cs",
        out.options);
  write(core / "ir/schema.gen.cpp", "#include \"core/ir/schema.h\"\n", "cs", out.schema);
  write(core / "format/fields.gen.h", "#include \"core/format/field.h\"\n", "cs::fb", out.fields);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
