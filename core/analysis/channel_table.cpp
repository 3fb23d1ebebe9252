#include "core/analysis/channel_table.h"

#include "core/analysis/node_summary.h"

namespace cs {

int64_t describableChannels(const TensorType& type) {
  const Quantization& quantization = *type.quantization;
  const int64_t scales = std::ssize(quantization.scales);
  return quantization.zeroPoints.size() > 1 ? std::min(scales, std::ssize(quantization.zeroPoints))
                                            : scales;
}

std::string channelTable(const TensorType& type) {
  std::string table = "channel\tscale\tzero point\treal range\n";
  for (int64_t channel = 0; channel < describableChannels(type); ++channel)
    table += fmt::format("{}\t{}\t{}\t{}\n", channel, type.scale(channel), type.zeroPoint(channel),
                         describeRealRange(type, channel));
  return table;
}

}  // namespace cs
