#pragma once

#include <QString>

#include "core/ir/model.h"

namespace cs {

/// Text that stays text in a tooltip, with its lines as they are.
inline QString toToolTip(const QString& text) {
  return text.isEmpty() ? text : "<p style='white-space:pre'>" + text.toHtmlEscaped() + "</p>";
}

inline QString linkTo(const QString& target, const QString& html) {
  return "<a href='" + target + "' style='text-decoration:none'>" + html + "</a>";
}

inline QString linkTo(NodeRef node, const QString& html) {
  return linkTo(QString("%1:%2").arg(node.graph).arg(node.node), html);
}

/// The reverse of `linkTo`.
inline NodeRef linkedNode(const QString& target) {
  return {target.section(':', 0, 0).toInt(), target.section(':', 1).toInt()};
}

}  // namespace cs
