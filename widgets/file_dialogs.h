#pragma once

#include <QStringList>
#include <functional>

#include "core/ir/model.h"

class QDialog;
class QWidget;

// These return at once, and call `chosen` unless the user cancels or `parent` goes. Each starts
// where the last one ended.

namespace cs {

using PathChosen = std::function<void(const QString& path)>;

constexpr auto kTensorFiles =
    "Tensors, pictures and sounds (*.npy *.npz *.h5 *.hdf5 *.csv *.tsv *.txt *.bin *.raw *.png "
    "*.jpg "
    "*.jpeg *.bmp *.pgm *.ppm *.pnm *.webp *.tif *.tiff *.gif *.wav *.flac *.ogg *.mp3)";
constexpr auto kScriptFiles = "Python scripts (*.py)";

void askWhatToOpen(QWidget& parent, const QString& title, const QString& filter, PathChosen chosen);
void askForFolder(QWidget& parent, const QString& title, PathChosen chosen);
/// `suggestion` is a name or a whole path. A name without a suffix gets that of the chosen filter.
QDialog* askWhereToSave(QWidget& parent, const QString& title, const QString& suggestion,
                        const QStringList& filters, PathChosen chosen);

/// Offers both formats, with this one first.
QDialog* askWhereToSaveModel(QWidget& parent, const QString& title, const QString& suggestion,
                             Format format, PathChosen chosen);
/// The next dialog starts in this file's folder.
void startDialogsBeside(const QString& file);

}  // namespace cs
