#include <gmock/gmock.h>

#include <filesystem>

#include "core/diagnose/check/model_check.h"
#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/compare/verification.h"
#include "core/format/model_file.h"
#include "core/passes/hand_edits.h"
#include "core/python/scripting.h"
#include "core/workspace/history_script.h"
#include "core/workspace/session.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"

// What a session keeps beside its run: the reference, the answers, and what follows an edit.

namespace cs::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Without names: 0 RESHAPE, which does nothing; 1 ADD; 2 RELU, which fuses with it; 3 NEG.
ModelPtr makeNameless() {
  ModelBuilder b;
  const TensorId same = b.op(Op::Reshape, {b.input(f32({2})), b.constant(list({2}))});
  const TensorId sum = b.op(Op::Add, {same, same}, Options::of(AddOptions()));
  b.output(b.op(Op::Neg, {b.op(Op::Relu, {sum})}));
  for (Tensor& tensor : b.graph().tensors) tensor.name.clear();
  return b.build();
}

class Diagnosing : public testing::Test {
 protected:
  const SessionState& state() { return session.state(); }
  TensorId resultOf(NodeId node) const { return session.facts().node({0, node}).output(); }
  void applySimplify() {
    const OptimizeRequest request{.simplifies = true};
    session.apply(optimize(session.facts().model(), request), "Simplify", request.flags());
  }

  /// The first operator's result in a run, and in a comparison.
  Numbers ranFirst() {
    session.restart();
    session.resume({});
    session.advance();
    return numbersOf(session.value({0, resultOf(0)}));
  }
  Numbers comparedFirst() { return numbersOf(session.compare()->worstRecord.tensors[0].plain); }
  bool findsInfinity() {
    return std::ranges::count(session.check({}, true)->findings, Finding::Kind::Infinity,
                              &Finding::kind) > 0;
  }

  /// As a Workspace would, but one by one.
  void answerInquiries() {
    for (auto asked = session.takeInquiries(); !asked.empty(); asked = session.takeInquiries()) {
      for (const Inquiry& inquiry : asked) inquiry.work()(session);
    }
  }

  TempFolder folder;
  Session session{makePython, {}};
};

TEST_F(Diagnosing, ArraysAreComparedAndChecked) {
  session.open(makeFloatChain());
  session.setReference({"itself", makeFloatChain()});
  session.setInputValues({floats({2}, {4, 0})});
  EXPECT_THAT(comparedFirst(), ElementsAre(2, 0));
  EXPECT_TRUE(findsInfinity());
  session.setInputValues({floats({2}, {4, 9})});
  EXPECT_EQ(state().comparison.result, nullptr);
  EXPECT_EQ(state().check.result, nullptr);
  EXPECT_FALSE(findsInfinity());
}

TEST_F(Diagnosing, ARewrittenInputIsTheSameForRunComparisonAndCheck) {
  std::filesystem::create_directory(folder / "records");
  for (const std::string chosen : {"records/x.txt", "records"}) {
    SCOPED_TRACE(chosen);
    folder.write("records/x.txt", "4 9");
    session.open(makeFloatChain());
    session.setReference({"itself", makeFloatChain()});
    session.setInputs({.sources = {InputSource::file(folder / chosen)}});
    EXPECT_THAT(ranFirst(), ElementsAre(2, 3));

    folder.write("records/x.txt", "16 25");
    EXPECT_THAT(comparedFirst(), ElementsAre(4, 5));
    EXPECT_THAT(numbersOf(session.value({0, 0})), ElementsAre(16, 25));
    EXPECT_EQ(state().run.phase, RunStatus::Phase::Idle);

    folder.write("records/x.txt", "100 36");
    EXPECT_THAT(ranFirst(), ElementsAre(10, 6));
    EXPECT_EQ(state().comparison.result, nullptr);

    folder.write("records/x.txt", "0 1");
    EXPECT_TRUE(findsInfinity());
    EXPECT_THAT(numbersOf(session.value({0, 0})), ElementsAre(0, 1));
  }
}

TEST_F(Diagnosing, AnInputThatIsGoneKeepsItsDataForAll) {
  session.open(makeFloatChain());
  session.setReference({"itself", makeFloatChain()});
  session.setInputs({.sources = {InputSource::file(folder.write("x.txt", "4 9"))}});
  std::filesystem::remove(folder / "x.txt");
  EXPECT_THAT(ranFirst(), ElementsAre(2, 3));
  EXPECT_THAT(comparedFirst(), ElementsAre(2, 3));
  EXPECT_THAT(state().inputs.notices, Contains(HasSubstr("read earlier stays")).Times(1));
}

TEST_F(Diagnosing, AttachmentsFollowAnEditWithoutNamesAndReturnToTheirPlaces) {
  session.open(makeNameless());
  session.setReference({"itself", makeNameless()});
  const std::vector<Breakpoint> breakpoints = {{NodeRef{0, 1}}, {NodeRef{0, 2}}, {NodeRef{0, 3}}};
  const std::vector<Correction> corrections = {{resultOf(1), resultOf(1)},
                                               {resultOf(3), resultOf(3)}};
  const TensorRef pin{0, resultOf(2)};
  session.setBreakpoints(breakpoints);
  session.setPinned({pin});
  session.setCorrections(corrections);
  session.setWhatIf(2);
  session.select(Selection::of(NodeRef{0, 3}));

  applySimplify();
  ASSERT_EQ(session.facts().graph(0).nodes.size(), 2);
  EXPECT_TRUE(state().breakpoints == (std::vector<Breakpoint>{{NodeRef{0, 0}}, {NodeRef{0, 1}}}));
  EXPECT_THAT(state().pinned, ElementsAre(TensorRef{0, resultOf(0)}));
  // The sum before the RELU is no longer computed, so nothing may be matched with it.
  EXPECT_THAT(state().corrections, ElementsAre(Correction{resultOf(1), corrections[1].reference}));
  EXPECT_EQ(state().whatIf, 0);
  EXPECT_EQ(session.selection().node().node, 1);
  EXPECT_EQ(session.compare()->tensors.back().match.how, PairedBy::User);

  session.apply(renameTensor(session.facts().model(), {0, resultOf(1)}, "y"), "Rename");
  session.goToVersion(0);
  EXPECT_TRUE(state().breakpoints == breakpoints);
  EXPECT_THAT(state().pinned, ElementsAre(pin));
  EXPECT_EQ(state().corrections, corrections);
  EXPECT_EQ(state().whatIf, 2);
}

TEST_F(Diagnosing, WhatIsChangedAfterAnEditHoldsAfterUndo) {
  session.open(makeNameless());
  session.toggleBreakpoint({0, 2});
  applySimplify();
  session.toggleBreakpoint({0, 0});
  session.toggleBreakpoint({0, 1});
  session.goToVersion(0);
  EXPECT_TRUE(state().breakpoints == (std::vector<Breakpoint>{{NodeRef{0, 3}}}));
  session.goToVersion(1);
  EXPECT_TRUE(state().breakpoints == (std::vector<Breakpoint>{{NodeRef{0, 1}}}));
}

TEST_F(Diagnosing, CorrectionsGoByNameOnReloadAndNotToAnotherReference) {
  saveModel(*makeFloatChain(), folder / "m.tflite");
  session.open(folder / "m.tflite");
  session.setReference({"itself", makeFloatChain()});
  session.setCorrections({{resultOf(2)}});
  saveModel(bypass(*makeFloatChain(), {0, 0}).model, folder / "m.tflite");
  session.reload();
  EXPECT_THAT(state().corrections, ElementsAre(Correction{resultOf(1)}));

  session.apply(bypass(session.facts().model(), {0, 0}), "Bypass");
  session.setReference({"other", makeNameless()});
  session.goToVersion(0);
  EXPECT_THAT(state().corrections, IsEmpty());
  EXPECT_THAT(errorOf([&] { session.setCorrections({{resultOf(0), 99}}); }),
              HasSubstr("no tensor 99"));
}

TEST_F(Diagnosing, AnEditAsksForItsVerdictAndTheComparisonAgain) {
  session.open(makeFloatChain());
  session.setInputValues({floats({2}, {4, 9})});
  session.askForComparison({"itself", makeFloatChain()});
  answerInquiries();
  EXPECT_FALSE(state().comparison.result->culprit);
  session.apply(bypass(session.facts().model(), {0, 0}), "Bypass");
  EXPECT_EQ(state().comparison.result, nullptr);
  answerInquiries();
  EXPECT_EQ(state().versions[1].verdict->kind, Verdict::Kind::Differs);
  session.goToVersion(0);
  EXPECT_EQ(session.verify(1)->kind, Verdict::Kind::Differs);
}

TEST_F(Diagnosing, ALateOrCancelledAnswerIsNotKept) {
  session.open(makeFloatChain());
  session.askForCheck(true);
  const Inquiry::Delivery late = session.takeInquiries().at(0).work();
  session.setInputValues({floats({2}, {4, 9})});
  late(session);
  EXPECT_TRUE(state().check == Answer<CheckResult>());

  session.askForCheck(true);
  state().check.progress->stop.request_stop();
  answerInquiries();
  EXPECT_EQ(state().check.result, nullptr);
  EXPECT_THAT(state().check.failure, HasSubstr("cancelled"));
}

TEST_F(Diagnosing, OnlyWorkThatNeedsHooksHoldsUpTheSession) {
  session.open(makeNameless());
  runInConsole(session, "model.attach(cs.after(lambda op: None))");
  applySimplify();
  session.askForCheck(false);
  EXPECT_THAT(session.takeInquiries(),
              ElementsAre(Field(&Inquiry::runsPython, false), Field(&Inquiry::runsPython, false)));
  session.askForCheck(true);
  EXPECT_THAT(session.takeInquiries(), ElementsAre(Field(&Inquiry::runsPython, true)));
}

TEST_F(Diagnosing, AnAnswerGoesWithTheHooksThatShapedIt) {
  session.open(makeFloatChain());
  session.setInputValues({floats({2}, {4, 9})});
  session.attachHooks(folder.write(
      "Zeros.py",
      "import circlescope\n@circlescope.after('SQRT')\ndef f(op): op.replace(op.output, 0)\n"));
  EXPECT_TRUE(findsInfinity());
  ranFirst();
  ranFirst();
  EXPECT_NE(state().check.result, nullptr);
  session.attachHooks({});
  EXPECT_EQ(state().check.result, nullptr);
  EXPECT_FALSE(findsInfinity());
}

TEST_F(Diagnosing, HooksDoNotStayForTheNextModel) {
  const std::string script = folder.write(
      "Sevens.py", "import circlescope\n@circlescope.after\ndef f(op): op.replace(op.output, 7)\n");
  for (const std::string& hook :
       {"r'" + script + "'", std::string("cs.after(lambda op: op.replace(op.output, 7))")}) {
    session.open(makeFloatChain());
    session.setInputValues({floats({2}, {4, 9})});
    runInConsole(session, "model.attach(" + hook + ")");
    EXPECT_THAT(ranFirst(), ElementsAre(7, 7));
    session.open(makeFloatChain());
    session.setInputValues({floats({2}, {4, 9})});
    EXPECT_THAT(ranFirst(), ElementsAre(2, 3));
    EXPECT_EQ(state().hooksPath, "");
  }
}

TEST_F(Diagnosing, TheCommandLineStartsFromTheFileWithoutTheEdits) {
  saveModel(*makeNameless(), folder / "first.tflite");
  session.open(folder / "first.tflite");
  applySimplify();
  session.markSaved(state().facts(), folder / "second.tflite");
  EXPECT_THAT(commandsFor(state()), HasSubstr("/first.tflite "));
  EXPECT_THAT(commandsFor(state()), Not(HasSubstr("second")));
  session.markSaved(state().facts(), folder / "first.tflite");
  EXPECT_THAT(commandsFor(state()), HasSubstr("MODEL"));
  EXPECT_THAT(commandsFor(state()), Not(HasSubstr("first")));
}

}  // namespace
}  // namespace cs::test
