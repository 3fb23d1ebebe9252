#include <gtest/gtest.h>

#include <QApplication>

#include "core/data/image.h"
#include "core/python/pictures.h"
#include "tests/support/temp_folder.h"
#include "widgets/theme.h"

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  testing::InitGoogleTest(&argc, argv);
  const cs::test::TempFolder settings;
  qputenv("XDG_CONFIG_HOME", settings.path().c_str());
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("circlescope");
  cs::applyTheme(cs::ThemeChoice::Light);
  cs::setImageReader(cs::readWithPillow);
  return RUN_ALL_TESTS();
}
