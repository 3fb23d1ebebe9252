#include "widgets/list_table.h"

#include <QHeaderView>
#include <QTableView>

namespace cs {

void styleAsList(QTableView& table) {
  table.setFrameShape(QFrame::NoFrame);
  table.setSelectionBehavior(QAbstractItemView::SelectRows);
  table.setShowGrid(false);
  table.setWordWrap(false);
  table.setTextElideMode(Qt::ElideMiddle);
  table.setAlternatingRowColors(true);
  table.setTabKeyNavigation(false);
  table.verticalHeader()->hide();
  table.verticalHeader()->setMinimumSectionSize(1);
  table.verticalHeader()->setDefaultSectionSize(table.fontMetrics().height() + 4);
  table.horizontalHeader()->setHighlightSections(false);
  table.horizontalHeader()->setDefaultSectionSize(88);
  table.horizontalHeader()->setSortIndicator(0, Qt::AscendingOrder);
  table.setSortingEnabled(true);
}

}  // namespace cs
