#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/base/zip_archive.h"
#include "tests/support/run_model.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

using testing::HasSubstr;
namespace fs = std::filesystem;

TEST(AtomicFile, LeavesTheOldFileAndNoLitterWithoutACommit) {
  const TempFolder folder;
  const std::string path = folder.write("file", "old");
  AtomicFile(path).write("new");
  EXPECT_EQ(contentOf(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(AtomicFile, KeepsPermissionsAndWritesThroughLinks) {
  const TempFolder folder;
  const std::string path = folder.write("file", "old");
  const fs::perms ownerOnly = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, ownerOnly);
  fs::create_symlink(path, folder / "link");
  writeFile(folder / "link", "new");
  EXPECT_EQ(contentOf(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), ownerOnly);
}

TEST(ByteSource, NoticesAFileChangedInPlace) {
  const TempFolder folder;
  const ByteSource source = ByteSource::open(folder.write("file", "abcdef"));
  EXPECT_EQ(source.read(2, 3).text(), "cde");
  EXPECT_THAT(errorOf([&] { source.read(4, 3); }), HasSubstr("ends early"));
  std::ofstream(source.path()) << "another content";
  EXPECT_THAT(errorOf([&] { source.read(0, 1); }), HasSubstr("has changed"));
}

TEST(Zip, IsFoundAfterOtherDataAndChecked) {
  const Bytes archive = writeZipToMemory({{"a.txt", {Bytes::copyOf("one"), Bytes::copyOf("two")}}});
  std::string file = "some model" + std::string(archive.text());
  EXPECT_EQ(ZipReader(ByteSource(Bytes::copyOf(file))).read(0).text(), "onetwo");
  file[file.find("onetwo")] = 'x';
  EXPECT_THAT(errorOf([&] { ZipReader(ByteSource(Bytes::copyOf(file))).read(0); }),
              HasSubstr("a.txt is damaged"));
}

TEST(Text, IsMadeFitForPeople) {
  EXPECT_EQ(printable("a\nb\x1b"), "a\\x0ab\\x1b");
  EXPECT_EQ(formatBytes(1536 * 1024), "1.5 MiB");
  EXPECT_EQ(formatCount(999'900), "1 M");
  EXPECT_EQ(extensionOf("a.b/Model.TFLite"), ".tflite");
}

}  // namespace
}  // namespace cs::test
