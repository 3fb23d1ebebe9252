// A compiler engineer's jobs in the real window: rules, surgery, and what differs.

#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>

#include "core/format/model_file.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/passes/hand_edits.h"
#include "tests/window/window_fixture.h"
#include "widgets/python/code_edit.h"

namespace cs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Engineering : public WindowFixture {
 protected:
  Engineering() { drop(resource("examples/digits_matmul.circle")); }

  const Graph& graph() const { return document.facts()->graph(0); }
  CodeEdit& editor() { return find<CodeEdit>(find<QWidget>(window, "script")); }
  std::string opcodeAt(NodeId node) const { return operatorName(graph().nodes[node]); }

  void select(std::vector<NodeId> nodes) {
    document.select({0, std::move(nodes)});
    settle(document);
  }

  void loadRules(const std::string& source) {
    answerWithFile(folder.write("rules.py", source));
    choose("Load Rules");
  }

  /// As another editor would.
  void saveRules(const std::string& source) {
    const auto earlier = std::pair(state().rules, state().rulesProblem);
    folder.write("rules.py", source);
    waitUntil([&] { return std::pair(state().rules, state().rulesProblem) != earlier; });
    settle(document);
  }

  void fillIn(std::map<QString, QString> texts) {
    answer([texts = std::move(texts)](QDialog& dialog) {
      for (const auto& [field, text] : texts) find<QLineEdit>(dialog, field).setText(text);
      dialog.accept();
    });
  }
};

std::string fusionOfTheManual() {
  const std::string page = contentOf(resource("../docs/rules.md"));
  const size_t start = page.find("# fusions.py");
  return page.substr(start, page.find("```", start) - start);
}

std::string softmaxRule(const std::string& body) {
  return "import circlescope as cs\n@cs.rule('SOFTMAX(x)')\ndef mine(m):\n    " + body + '\n';
}

TEST_F(Engineering, TheFusionOfTheManualIsLitPreviewedAppliedVerifiedAndUndone) {
  loadRules(fusionOfTheManual());
  EXPECT_EQ(document.highlight(), (std::vector<NodeRef>{{0, 11}, {0, 12}}));
  const auto widgets = find<QWidget>(window, "passes").findChildren<QWidget*>();
  EXPECT_TRUE(std::ranges::any_of(widgets, [](const QWidget* widget) {
    return widget->accessibleName().endsWith("becomes FULLY_CONNECTED(x, #weights2, #bias)");
  }));
  select({3});
  EXPECT_THAT(textOf("reason"), HasSubstr("a fused activation in the way"));

  click(find<QWidget>(window, "applyAll"));
  EXPECT_EQ(opcodeAt(11), "FULLY_CONNECTED");
  EXPECT_THAT(find<QLabel>(find<QWidget>(window, "passes"), "verdict").text().toStdString(),
              HasSubstr("Values kept"));
  choose("Undo");
  EXPECT_EQ(opcodeAt(11), "CUSTOM:MatMul");
}

TEST_F(Engineering, ARuleFollowsItsFileAndItsFailuresLeadToTheirLines) {
  loadRules(softmaxRule("return 1 / 0"));
  EXPECT_THAT(textOf("ruleFailure"), HasSubstr("rules.py, line 4: ZeroDivisionError"));
  Q_EMIT find<QLabel>(window, "ruleFailure").linkActivated("source");
  EXPECT_EQ(editor().textCursor().blockNumber(), 3);

  saveRules(softmaxRule("return ("));
  EXPECT_THAT(textOf("ruleFailure"), HasSubstr("line 4: SyntaxError"));
  saveRules(softmaxRule("return m.add(m.root)"));
  EXPECT_EQ(textOf("ruleFailure"), "");
  click(find<QWidget>(window, "applyAll"));
  EXPECT_THAT(textOf("ruleFailure"), HasSubstr("line 2: it keeps matching"));
  EXPECT_EQ(state().version, 0);
}

TEST_F(Engineering, ASelectionBecomesARuleThatMatchesIt) {
  select({1, 2, 3});
  answerWithFile(folder / "mine.py");
  choose("Write a Rule from Selection");
  EXPECT_THAT(editor().toPlainText().toStdString(), HasSubstr("@cs.rule(\"ADD+("));
  EXPECT_THAT(textOf("reason"), HasSubstr("it is not written yet"));
  choose("Write a Rule from Selection");
  EXPECT_EQ(find<QTreeWidget>(window, "passes").currentItem()->text(0), "rewrite_add_2");
}

TEST_F(Engineering, OperatorsAreInsertedReplacedRewiredAndDeleted) {
  select({12});
  fillIn(
      {{"Operator", "MUL"}, {"Operands", "0.5"}, {"Options", "fused_activation_function = RELU"}});
  choose("Insert Operator");
  ASSERT_EQ(opcodeAt(13), "MUL");
  EXPECT_EQ(graph().nodes[14].input(0), graph().nodes[13].output());

  select({13});
  fillIn({{"Operator", "DIV"}});
  choose("Replace Operator");
  ASSERT_EQ(opcodeAt(13), "DIV");
  select({13});
  fillIn({{"y", "4.0"}});
  choose("Rewire Operands");
  EXPECT_EQ(numberAt(decodeConstant(graph(), graph().nodes[13].input(1)), 0), 4);

  select({13});
  choose("Delete Operators");
  EXPECT_EQ(graph().nodes.size(), 13);
  EXPECT_EQ(graph().outputs, graph().nodes[12].outputs);
}

TEST_F(Engineering, AnEditedWeightIsMentionedOnSavingUntilItIsKept) {
  const TensorRef bias{0, graph().nodes[0].input(2)};
  perform(document, [&](Session& session) {
    session.replaceValue(bias, Value::zeros(session.value(bias).type()));
  });
  answerWithFile(folder / "edited.circle");
  answer([](QDialog& dialog) {
    EXPECT_THAT(dynamic_cast<QMessageBox&>(dialog).text().toStdString(),
                HasSubstr("Keep in Model"));
    dialog.reject();
  });
  choose("Save As");
  choose("Keep in Model");
  answerWithFile(folder / "edited.circle");
  choose("Save As");
  const Graph saved = loadModel(folder / "edited.circle").graphs[0];
  EXPECT_THAT(decodeConstant(saved, saved.nodes[0].input(2)).as<float>(), testing::Each(0));
}

TEST_F(Engineering, SideBySideListsTheChangesWithoutAComparison) {
  saveModel(setOptions(document.facts()->model(), {0, 13}, {{"beta", "2"}}).model,
            folder / "other.circle");
  answerWithFile(folder / "other.circle");
  choose("Side by Side");
  const QTreeWidget& list = find<QTreeWidget>(window, "changes");
  ASSERT_EQ(list.topLevelItemCount(), 1);
  EXPECT_EQ(list.currentItem()->text(0), "13 SOFTMAX probabilities");
  EXPECT_EQ(list.currentItem()->child(0)->text(0), "beta: 2 → 1");
  EXPECT_FALSE(state().comparison.result);
}

TEST_F(Engineering, AFrameworksModelIsLoadedOnlyAfterAsking) {
  const std::string python = folder.write("python", "#!/bin/sh\necho it ran\nexit 1\n");
  std::filesystem::permissions(python, std::filesystem::perms::owner_all);
  for (const bool agrees : {false, true}) {
    EXPECT_THAT(state().comparison.failure, Not(HasSubstr("it ran")));
    answerWithFile(folder.write("source.keras", "x"));
    answer([&](QDialog& dialog) {
      EXPECT_THAT(find<QLabel>(dialog, "warning").text().toStdString(), HasSubstr("can run code"));
      find<QLineEdit>(dialog, "python").setText(QString::fromStdString(python));
      agrees ? dialog.accept() : dialog.reject();
    });
    choose("Compare with");
  }
  EXPECT_THAT(state().comparison.failure, HasSubstr("it ran"));
}

}  // namespace
}  // namespace cs::test
