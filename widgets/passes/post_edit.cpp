#include "widgets/passes/post_edit.h"

#include "core/base/error.h"
#include "core/passes/micro_fit.h"
#include "widgets/document.h"
#include "widgets/text.h"

namespace cs {

void postEdit(Document& document, const std::string& title, MakeEdit make,
              std::vector<std::string> flags, EditDone done) {
  struct Report {
    std::string problem = "the model has changed meanwhile, or the edit was cancelled";
    std::string remark;
  };
  const auto report = std::make_shared<Report>();
  const auto command = [report, title, make = std::move(make), flags = std::move(flags),
                        facts = document.facts(), reportsProblem = bool(done)](Session& session) {
    if (!facts || session.state().facts() != facts) return;
    try {
      PassResult result = make(facts->model(), session.stopToken());
      for (const std::string& notice : result.notices)
        session.listener().printed(fmt::format("note: {}\n", printable(notice)), false);
      if (result.rewrites == 0) report->remark = title + " found nothing to change";
      if (!result.notices.empty()) {
        report->remark = fmt::format("{}{}: {}", title, result.rewrites ? "" : " changed nothing",
                                     printable(join(result.notices, "; ")));
      }
      if (result.rewrites > 0) session.apply(std::move(result), title, flags);
      report->problem.clear();
    } catch (const Error& error) {
      if (!reportsProblem) throw;
      report->problem = error.what();
    }
  };
  document.post(command, toQt(title), [&document, report, done = std::move(done)] {
    if (!report->remark.empty()) Q_EMIT document.remarked(toQt(report->remark));
    if (done) done(toSentence(report->problem));
  });
}

void postPasses(Document& document, const std::string& title, const OptimizeRequest& request,
                EditDone done) {
  const auto make = [request](const Model& model, const std::stop_token& stop) {
    PassResult result = optimize(model, request, stop);
    // Without a new version, the Passes panel has no report that would say so.
    if (request.fitsMicro && result.rewrites == 0)
      std::ranges::move(reportOnFit(model, model, stop).unmended,
                        std::back_inserter(result.notices));
    return result;
  };
  postEdit(document, title, make, request.flags(), std::move(done));
}

}  // namespace cs
