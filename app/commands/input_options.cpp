#include "app/commands/input_options.h"

namespace cs {

void declareInputOptions(Arguments& arguments, InputRequest& request, int64_t& record) {
  arguments.section("Inputs");
  arguments.repeatable("--input", "[NAME=]SOURCE", request.sources,
                       "A tensor file, an image, a folder, random[:SEED] or const:VALUE; repeat it "
                       "for several inputs (default random)");
  arguments.index("--record", record, "Take this record of a data set, counted from 0");
  arguments.flag("--sequence", request.isSequence,
                 "Run once per entry of the inputs' first axis, keeping the state");
  arguments.choice("--resize", request.image.resize, {"stretch", "crop", "pad"},
                   "How an image of other proportions is made to fit (default stretch)");
  arguments.choice("--channels", request.image.channels, {"rgb", "bgr"},
                   "The order of an image's channels (default rgb)");
  arguments.optional("--mean", "M[,M,M]", request.image.mean,
                     "Subtracted from an image's pixels, which run from 0 to 255");
  arguments.optional("--std", "S[,S,S]", request.image.deviation, "What they are then divided by");
  arguments.section();
}

}  // namespace cs
