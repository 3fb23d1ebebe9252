#pragma once

#include <QDialog>

#include "widgets/passes/post_edit.h"

class QFormLayout;
class QLineEdit;

namespace cs {

class Paragraph;
class Session;

/// Asks for the texts of an edit by hand. It stays open, with the reason, if the edit is refused.
class EditDialog : public QDialog {
 public:
  /// By field name.
  using Texts = std::map<std::string, std::string>;
  using Make = std::function<PassResult(const Model&, const Texts&)>;

  /// `title` is the edit's in the history too. The dialog deletes itself.
  EditDialog(Document& document, QWidget* parent, const std::string& title, Make make);

  /// With choices, it is a list of them.
  void addField(const std::string& name, const std::string& text, const QStringList& choices = {});
  /// Gives the last field a hint while it is empty, and words to complete what is typed.
  void assist(const QString& hint, const QStringList& words = {});
  /// A button after the last field, which sets it to what `suggest` gives on the session's thread.
  void addSuggestion(const QString& text, std::function<std::string(Session&)> suggest);
  /// The edit gets only the fields that the user has changed.
  void passOnlyChanges() { passesOnlyChanges_ = true; }

  void accept() override;

 private:
  QLineEdit* lastField() const;

  Document& document_;
  std::string title_;
  Make make_;
  QFormLayout* form_;
  Paragraph* problem_;
  std::map<std::string, std::function<QString()>> readers_;
  Texts initial_;
  bool passesOnlyChanges_ = false;
};

}  // namespace cs
