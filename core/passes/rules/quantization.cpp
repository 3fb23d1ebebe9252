// Rounding that a model was given on purpose, and that its next tool would do again.

#include "core/passes/match.h"
#include "core/passes/rules/families.h"

namespace cs::passes {
namespace {

Outcome skipRounding(Match& m) { return m.become(m["x"]); }

Outcome requantizeOnce(Match& m) {
  if (m.has("inner")) return m.become(withInput(m.root(), 0, m["x"]));
  if (!sameEncoding(m.type(m["x"]), m.type(m.result())))
    return decline("it changes the quantization, and follows no other QUANTIZE");
  return m.become(m["x"]);
}

Outcome skipFirstPair(Match& m) {
  m.replace(m.node("second"), withInput(m.node("second"), 0, m["x"]));
  return applied();
}

constexpr PassDef kPasses[] = {
    {.name = "remove_fakequant",
     .summary = "Drop a FAKE_QUANT",
     .pattern = "FAKE_QUANT(x)",
     .after = "x",
     .rewrite = skipRounding,
     .changesValues = true},
    {.name = "remove_quantdequant",
     .summary = "Drop a QUANTIZE with the DEQUANTIZE after it",
     .pattern = "DEQUANTIZE(QUANTIZE(x))",
     .after = "x",
     .rewrite = skipRounding,
     .changesValues = true},
    {.name = "remove_qdq_for_mpo",
     .summary = "Of two QUANTIZE-DEQUANTIZE pairs after a matrix product, drop the first",
     .pattern =
         "DEQUANTIZE(second=QUANTIZE(DEQUANTIZE(QUANTIZE(x=FULLY_CONNECTED|BATCH_MATMUL*))))",
     .after = "DEQUANTIZE(QUANTIZE(FULLY_CONNECTED))",
     .rewrite = skipFirstPair,
     .changesValues = true},
    {.name = "remove_redundant_quantize",
     .summary = "Round once where a QUANTIZE follows another, and drop one that changes nothing",
     .pattern = "QUANTIZE(inner=QUANTIZE(x)); QUANTIZE(x)",
     .after = "QUANTIZE(x)",
     .rewrite = requantizeOnce,
     .changesValues = true},
};

}  // namespace

Family quantization() { return kPasses; }

}  // namespace cs::passes
