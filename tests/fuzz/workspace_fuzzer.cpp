#include "core/workspace/workspace_file.h"
#include "tests/fuzz/harness.h"
#include "tests/support/model_bytes.h"
#include "tests/support/sample_models.h"

namespace cs::test {

void fuzz(const Bytes& input) {
  static const std::string kModel = scratchFile("model.tflite", bytesOf(*makeLoop(9)));
  WorkspaceFile file = readWorkspaceFile(scratchFile("fuzzed.circlescope", input.text()));
  // Whatever the text names, no file but our own is opened.
  file.model = kModel;
  std::erase_if(file.inputs.sources,
                [](const InputSource& source) { return source.kind == InputSource::Kind::Path; });
  Session session;
  openWorkspace(session, file, false);
  session.restart();
  session.resume({});
  session.advance();
}

}  // namespace cs::test
