#include "widgets/python/script_file.h"

#include <QFileInfo>
#include <QStringDecoder>

#include "core/base/atomic_file.h"
#include "core/base/byte_source.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

constexpr int64_t kLargestScript = 2 << 20;

/// Null if it cannot be read.
QByteArray contentOf(const QString& path) {
  QFile file(path);
  return QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) ? file.read(kLargestScript)
                                                                    : QByteArray();
}

}  // namespace

ScriptFile::ScriptFile() : watcher_([this] { check(); }) {}

void ScriptFile::watch(const QString& path) {
  watcher_.watch(path);
  content_ = contentOf(path);
}

void ScriptFile::check() {
  if (!QFileInfo::exists(path())) return;
  const QByteArray before = std::exchange(content_, contentOf(path()));
  if (content_ != before) Q_EMIT changed();
}

QString ScriptFile::read(const QString& path) {
  return withContext(path.toStdString(), [&] {
    const ByteSource source = ByteSource::open(path.toStdString());
    require(source.size() <= kLargestScript, "it is too large to edit here; the limit is {}",
            formatBytes(kLargestScript));
    QStringDecoder decoder(QStringDecoder::Utf8);
    const Bytes bytes = source.readAll();
    QString text = decoder(QByteArrayView(bytes.data(), bytes.size()));
    require(!decoder.hasError(), "it is not UTF-8, so it cannot be edited here");
    return text.replace("\r\n", "\n");
  });
}

void ScriptFile::write(const QString& path, QString text) {
  if (contentOf(path).contains("\r\n")) text.replace("\n", "\r\n");
  writeFile(path.toStdString(), text.toStdString());
}

}  // namespace cs
