#pragma once

class QTableView;

namespace cs {

/// Compact rows that are selected whole and can be sorted, at first by the first column.
void styleAsList(QTableView& table);

}  // namespace cs
