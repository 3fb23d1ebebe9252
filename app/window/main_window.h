#pragma once

#include <QMainWindow>

#include "widgets/document.h"

namespace cs {

class Actions;
class Banner;
class BreakpointsPanel;
class ComparePanel;
class EditActions;
class EditGuard;
class EvaluatePanel;
class Files;
class FindField;
class GraphPage;
class ModelSaver;
class Panel;
class PanelArrangement;
class PassesPanel;
class ProfilePanel;
class QuantizePanel;
class ScriptPanel;
class TensorPanel;
enum class NextStep : uint8_t;

/// Puts the views of one document together. It has no logic of its own.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  /// `resources` is the folder that holds the examples, and `manual` that of the pages.
  explicit MainWindow(const QString& resources, const QString& manual = {});
  ~MainWindow() override;

  Document& document() { return document_; }
  Files& files() { return *files_; }
  GraphPage& graph() { return *graph_; }

  /// Offers things to try, for a start without a model.
  void welcome();
  /// As it was last closed, or else to fit the screen.
  void restoreArrangement();
  /// Keeps a copy of unsaved edits in this folder, and offers those that were left there.
  void guardEdits(const QString& folder);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void addCentre();
  void addPanels();
  void addMenus(const QString& manual);
  void addWindowMenu();
  void addTools();
  void take(NextStep step);
  void showGraphMenu(const QPoint& position);
  void followRun();

  Document document_;
  Actions* actions_;
  EditActions* edits_;
  Banner* banner_;
  GraphPage* graph_;
  FindField* find_;
  ModelSaver* saver_;
  Files* files_;
  BreakpointsPanel* breakpoints_ = nullptr;
  PassesPanel* passes_ = nullptr;
  TensorPanel* tensor_ = nullptr;
  ComparePanel* compare_ = nullptr;
  EvaluatePanel* evaluate_ = nullptr;
  Panel* inputs_ = nullptr;
  Panel* inspector_ = nullptr;
  QuantizePanel* quantize_ = nullptr;
  ProfilePanel* profile_ = nullptr;
  ScriptPanel* script_ = nullptr;
  QMenu* thingsToTry_ = nullptr;
  std::unique_ptr<PanelArrangement> arrangement_;
  std::unique_ptr<EditGuard> guard_;
  bool showsRunError_ = false;
  bool mayClose_ = false;
};

}  // namespace cs
