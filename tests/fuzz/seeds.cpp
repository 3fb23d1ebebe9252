// Writes the files that fuzzing starts from, in a folder for each target.

#include <filesystem>

#include "core/base/atomic_file.h"
#include "core/base/zip_archive.h"
#include "core/data/npy.h"
#include "core/format/bundles.h"
#include "core/format/model_file.h"
#include "core/format/one_tables.h"
#include "core/ir/buffer.h"
#include "core/workspace/workspace_file.h"
#include "tests/core/ops/operator_case.h"
#include "tests/support/model_bytes.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

namespace fs = std::filesystem;

/// A fresh path in the target's folder.
std::string seedPath(const std::string& target) {
  static int count = 0;
  fs::create_directories(target);
  return fmt::format("{}/seed{}", target, ++count);
}

void writeModels() {
  std::vector<ModelPtr> models{makeTransformer(1), makeLoop(9), makeFloatChain(),
                               makeAccumulator()};
  for (const OperatorCase& each :
       joined({elementwiseCases(), languageCases(), movementCases(), networkCases()}))
    models.push_back(each.model());
  for (const ModelPtr& model : models) writeFile(seedPath("run"), bytesOf(*model));
  for (const char* name : {"digits_f32.tflite", "digits_int8.tflite", "digits_matmul.circle"})
    fs::copy(fs::path(CIRCLESCOPE_SOURCE_DIR) / "resources/examples" / name, seedPath("run"));
  fs::copy(CIRCLESCOPE_SOURCE_DIR "/resources/examples/stories.litertlm", seedPath("model"));
  fs::copy("run", "model");

  Model adorned = *makeFloatChain();
  adorned.packedFiles.push_back({"labels.txt", Bytes::copyOf("cat\ndog\n")});
  adorned.signatures.push_back({.key = "main", .inputs = {{"x", 0}}});
  writeOrigins(adorned);
  addExecutionPlan(adorned, {{1, 0, 0}, {3, 1, 16}});
  writeFile(seedPath("model"), bytesOf(adorned, 0));
  writeZipFile(seedPath("model"), {{"a.tflite", {Bytes::copyOf(bytesOf(adorned))}}});
}

void writeTexts() {
  for (const char* text : {"1,2,3\n4,5,6\n", "\xEF\xBB\xBFx;y\r\n1,5;-2e-3\r\n", "\"1,5\"\t0x1F\n",
                           "[[nan inf true]\n [−1. 2.f 3]] # note", "{1, 2} // note"})
    writeFile(seedPath("text"), text);
  for (const char* text : {"unsigned char a[] = {0x1c, 0, 017, 255u, 84, 70, 76, 51, -1};",
                           "/* { */ namespace n { const char a[2] = { // b\r\n 0X1, }; }"})
    writeFile(seedPath("c_array"), text);
  for (const char* text :
       {"cat\ndog\n", "0 cat\n1 dog\n", "1\n0\n1\n", "0.png,cat\n1.png,dog\n2.png,cat\n",
        "a,b,label\n1,2,cat\n3,4,\"dog\"\n5,6,cat\n"})
    writeFile(seedPath("labels"), text);
  writeFile(
      seedPath("recipe"),
      R"({"format": "circlescope-recipe", "version": 1, "precision": "int8", "ports": "float,int8",
                "target": "micro", "repairs": ["saturate", "clip"], "holds": {"root": "16x8"}})");
  writeFile(seedPath("recipe"),
            R"({"default_quantization_dtype": "uint8", "default_granularity": "channel", "layers": [
                {"name": "root", "dtype": "int16", "granularity": "layer"},
                {"names": ["y"], "dtype": "uint8", "granularity": "channel"}]})");
}

void writeLogs() {
  for (const char* text :
       {"12:34:56.789 -> input: 0.25, 1.5e-3\r\nI (301) nn: layer start\nI (302) nn: 80 80 9f 7c\n",
        "\x1b[0;32m[  3.500] y[0] = 0.01\ny[1] = -7 ... 3\n0000: 0x1f 0x20\n\ninput: 1 2\ny: 3\n",
        "ADD took 5 ticks (0 ms).\nWHILE took 9 ticks (1 ms).\nLESS took 1 ticks (0 ms).\n"
        "NEG took 4 ticks (0 ms).\n",
        "\"Event\",\"Tag\",\"Ticks\"\n0,ADD,5\n1,WHILE,9\n2,LESS,1\n3,NEG,4\n",
        "==== Run Order ====\nADD 9.0 1.0 1.0% 1.0% 0.0 1 [start]:0\n"
        "WHILE 9.0 9.0 1.0% 1.0% 0.0 1 [looped]:1\nSubgraph (index: 2, name: double) profile:\n"
        "==== Run Order ====\nMUL 9.0 1.0 1.0% 1.0% 0.0 3 [doubled]:0\n"})
    writeFile(seedPath("log"), text);
}

void writeBundles() {
  const Bytes model = Bytes::copyOf(bytesOf(*makeFloatChain()));
  const Bundle stories =
      readBundle(ByteSource::open(CIRCLESCOPE_SOURCE_DIR "/resources/examples/stories.litertlm"))
          .value();
  writeBundle(
      stories, findModelSection(stories, {}), [&](ByteSink write) { write(model.text()); },
      seedPath("bundle"));
  writeZipFile(seedPath("bundle"), {{"TF_LITE_PREFILL_DECODE", {model}},
                                    {"TOKENIZER_MODEL", {model}},
                                    {"METADATA", {Bytes::copyOf("\x22\x03<s>\x2a\x04</s>")}}});
}

void writeArrays() {
  std::vector<NamedValue> arrays;
  for (const Value& value : {ramp({2, 3}), flags({1, 0}), whole(7), strings({2}, {"a", "bcde"})}) {
    const std::string path = seedPath("numpy");
    writeNpy(path, value);
    std::string swapped = contentOf(path);
    swapped.replace(swapped.find("False"), 5, "True ");
    swapped[swapped.find_first_of("<|")] = '>';
    writeFile(seedPath("numpy"), swapped);
    arrays.push_back({"", value});
  }
  writeNpz(seedPath("numpy"), arrays);
}

void writeWorkspace() {
  const TempFolder folder;
  Session session;
  session.open(folder.write("model.tflite", bytesOf(*makeLoop(9))));
  session.setInputs({.sources = {{"x", InputSource::Kind::Constant, "1"}}});
  session.setBreakpoints({{.operatorType = "NEG", .namePattern = "n.*d"},
                          {.condition = Breakpoint::Condition::Saturated}});
  session.toggleBreakpoint({2, 1});
  session.setPinned({{0, 1}});
  writeWorkspaceFile(session.state(), seedPath("workspace"));
}

}  // namespace
}  // namespace cs::test

int main(int argc, char** argv) try {
  using namespace cs::test;
  cs::require(argc == 2, "usage: fuzz_seeds NEW_FOLDER");
  cs::require(std::filesystem::create_directories(argv[1]), "{} exists already", argv[1]);
  std::filesystem::current_path(argv[1]);
  writeModels();
  writeTexts();
  writeLogs();
  writeBundles();
  writeArrays();
  writeWorkspace();
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
