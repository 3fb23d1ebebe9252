#pragma once

#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QComboBox;

namespace cs {

class AttentionPictures;
class CachePicture;
class CandidateBars;
class Document;
class Generation;
class Paragraph;

/// Runs a language model on a prompt, and shows what it weighs at the token that the run is at.
class GeneratePanel : public Panel {
  Q_OBJECT

 public:
  explicit GeneratePanel(Document& document);

 private:
  QWidget* makeCharts();
  void followInputs();
  void refresh() override;
  void showText();
  void showCandidates();
  void showAttention();
  void showCaches();

  Document& document_;
  bool hadPrompt_ = false;
  QString problem_;
  Paragraph* text_;
  QWidget* charts_ = nullptr;
  QLabel* invitation_;
  QLabel* candidatesTitle_;
  CandidateBars* candidates_;
  QComboBox* layer_;
  AttentionPictures* attention_;
  CachePicture* caches_;
  std::weak_ptr<const Generation> cachesOf_;
  LatestJob cacheJob_;
};

}  // namespace cs
