#include "trainer/inference/estimates/attribution.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "espalier/enum_names.h"
#include "model/estimator.h"
#include "model/metadata.h"
#include "trainer/inference/estimates/budget.h"
#include "trainer/inference/estimates/neighbor_estimator.h"
#include "trainer/inference/estimates/number_format.h"
#include "trainer/inference/rules/rule.h"

namespace espalier {
namespace {

// Keeps the list of findings short enough to read.
constexpr size_t kMaxReportedOptions = 5;
// An option whose cost is below this fraction of the maximum cost is not reported.
constexpr double kMinCostFraction = 0.05;
// Limits the categories tried per option, as each needs an estimate.
constexpr int kMaxCandidateKeys = 32;

class CostAttributor {
 public:
  CostAttributor(const ModelEvaluator& evaluator, const Predictor& predictor,
                 const BoundConfiguration& bound, proto::CheckResult& result)
      : model_(evaluator.model()),
        profile_(evaluator.profile()),
        predictor_(predictor),
        bound_(bound),
        result_(result) {}

  void ReportFailureCause(const proto::FailureCause& cause) {
    result_.set_failure(absl::StrFormat("%d of %d runs failed when %s", cause.failed_count(),
                                        cause.row_count(), FormatFailureCause(model_, cause)));
    result_.clear_findings();
    std::set<int> options;
    for (const proto::OptionTest& test : cause.tests()) {
      if (options.insert(test.option()).second) ReportOption(test.option(), "with which runs fail");
    }
  }

  // Replaces the findings with cost-based ones. `old_values` must be empty or have an estimate.
  void AttributeCosts(const std::vector<Value>& old_values) {
    const Estimates estimates = predictor_.EstimateMetrics(bound_.values);
    const std::vector<EstimatedClause> clauses = FindFailingClauses(estimates);
    if (clauses.empty() || result_.has_failure()) return;
    const auto rule_findings = std::exchange(*result_.mutable_findings(), {});
    if (!old_values.empty())
      ReportCosts(clauses, predictor_.ComputeChangeCosts(old_values, bound_.values),
                  /*is_change=*/true);
    if (result_.findings().empty())
      ReportCosts(clauses, ComputeSavings(clauses, estimates), /*is_change=*/false);
    if (result_.findings().empty()) *result_.mutable_findings() = rule_findings;
  }

 private:
  // Returns the clauses that `estimates` violate, worst first; or, if there are none, the clause
  // with the smallest clearance. Also records them in `result_`.
  std::vector<EstimatedClause> FindFailingClauses(const Estimates& estimates) {
    std::vector<EstimatedClause> clauses =
        SelectEstimatedClauses(GetClauses(profile_), predictor_.estimators());
    std::ranges::stable_sort(clauses, {}, [&](const EstimatedClause& clause) {
      return clause.ComputeClearance(estimates);
    });
    std::vector<EstimatedClause> failing;
    for (const EstimatedClause& clause : clauses) {
      if (clause.IsMet(estimates)) continue;
      failing.push_back(clause);
      result_.add_failed_clauses(FormatClauses(std::vector{clause.clause}));
    }
    if (!failing.empty() || clauses.empty() || result_.has_failure()) return failing;
    result_.set_tightest_clause(FormatClauses(std::vector{clauses[0].clause}));
    return {clauses[0]};
  }

  // Returns the alternative values of option `index`, each as a list of changes. If `choice` is not
  // null, an alternative turns the option off and another member on.
  std::vector<std::vector<Level>> ListAlternativeValues(int index,
                                                        const std::vector<int>* choice) const {
    const Option& option = model_.options[index];
    std::vector<std::vector<Level>> changes;
    if (choice != nullptr) {
      for (const int other : *choice) {
        if (other != index && bound_.values[index].key == 1)
          changes.push_back({{index, 0}, {other, 1}});
      }
      return changes;
    }
    std::set<int64_t> keys = {option.min, option.max};
    for (int64_t key = 0;
         HasCategories(option.kind) && key < std::min<int64_t>(option.max, kMaxCandidateKeys);
         ++key)
      keys.insert(key);
    if (option.may_be_absent) keys.insert(kAbsent);
    keys.erase(bound_.values[index].key);
    changes.reserve(keys.size());
    for (const int64_t key : keys) changes.push_back({{index, key}});
    return changes;
  }

  // Returns each option's cost relative to its cheapest alternative value.
  std::vector<ChangeCost> ComputeSavings(const std::vector<EstimatedClause>& clauses,
                                         const Estimates& estimates) const {
    std::vector<const std::vector<int>*> choice_by_option(model_.options.size());
    std::set<int> options(predictor_.estimators().options().begin(),
                          predictor_.estimators().options().end());
    for (const std::vector<int>& choice : model_.choices) {
      for (const int option : choice) choice_by_option[option] = &choice;
      options.insert_range(choice);
    }
    NeighborEstimator neighbors(predictor_.estimators(), bound_.values);
    std::vector<ChangeCost> costs;
    for (const int option : options) {
      std::vector<double>& cost =
          costs.emplace_back(ChangeCost{option, std::vector<double>(estimates.values.size())})
              .values;
      for (const std::vector<Level>& changes :
           ListAlternativeValues(option, choice_by_option[option])) {
        const Estimates alternative = neighbors.EstimateNeighbor(changes);
        for (const EstimatedClause& clause : clauses) {
          const double delta = estimates[clause.metric] - alternative[clause.metric];
          if (clause.GetSign() * delta > clause.GetSign() * cost[clause.metric])
            cost[clause.metric] = delta;
        }
      }
    }
    return costs;
  }

  // Ranks the costs relative to each clause's maximum, so that every clause's costliest option is
  // reported first.
  void ReportCosts(const std::vector<EstimatedClause>& clauses,
                   const std::vector<ChangeCost>& costs, bool is_change) {
    std::vector<std::tuple<double, const EstimatedClause*, const ChangeCost*>> ranked;
    for (const EstimatedClause& clause : clauses) {
      double max_cost = 0;
      for (const ChangeCost& cost : costs)
        max_cost = std::max(max_cost, clause.GetSign() * cost.values[clause.metric]);
      for (const ChangeCost& cost : costs) {
        const double fraction = clause.GetSign() * cost.values[clause.metric] / max_cost;
        if (max_cost > 0 && fraction >= kMinCostFraction)
          ranked.emplace_back(fraction, &clause, &cost);
      }
    }
    std::ranges::stable_sort(ranked, std::greater(),
                             [](const auto& entry) { return std::get<0>(entry); });
    std::set<int> reported;
    for (const auto& [fraction, clause, cost] : ranked) {
      if (reported.size() == kMaxReportedOptions || !reported.insert(cost->option).second) continue;
      const double delta = cost->values[clause->metric];
      ReportOption(
          cost->option,
          absl::StrCat(
              is_change ? "a change that " : "which ", delta > 0 ? "adds " : "takes ",
              FormatMetricValue(std::abs(delta), 0.01 * std::abs(delta), clause->estimator->unit()),
              delta > 0 ? " to " : " from ", EscapeControlCharacters(clause->clause.metric)));
    }
  }

  void ReportOption(int index, const std::string& detail) {
    const Option& option = model_.options[index];
    const std::string value = FormatKey(option, bound_.values[index].key);
    AddFinding(option.name, bound_.sources[index],
               absl::StrCat("option ", QuoteString(option.name), " is ",
                            option.kind == OptionKind::kBoolean ? value : QuoteString(value), ", ",
                            detail),
               result_);
  }

  const Model& model_;
  const Profile& profile_;
  const Predictor& predictor_;
  const BoundConfiguration& bound_;
  proto::CheckResult& result_;
};

// Keeps only the findings on options that differ between `old` and `current`, if there are any.
void FilterFindingsToChanges(const ModelEvaluator& evaluator, const BoundConfiguration& old,
                             const BoundConfiguration& current, proto::CheckResult& result) {
  google::protobuf::RepeatedPtrField<proto::Finding> changed;
  for (const proto::Finding& finding : result.findings()) {
    const size_t option = evaluator.checker().FindOption(ToText(finding.option()));
    if (option != kNotFound && old.values[option].key != current.values[option].key)
      *changed.Add() = finding;
  }
  if (!changed.empty()) *result.mutable_findings() = std::move(changed);
}

}  // namespace

proto::CheckResult ExplainWithEstimates(const ModelEvaluator& evaluator,
                                        const Configuration& configuration,
                                        const Configuration* old) {
  proto::CheckResult result = ExplainVerdict(evaluator, configuration);
  const Predictor predictor(evaluator);
  const BoundConfiguration bound = evaluator.BindConfiguration(configuration);
  const bool has_estimates =
      predictor.estimators().size() > 0 && predictor.CheckSupport(bound).decision.accepted();
  if (has_estimates)
    *result.mutable_estimates() = predictor.PredictMetrics(bound.values).estimates();
  if (GetVerdict(result) == Verdict::kAccept || !result.has_rule()) return result;
  CostAttributor attributor(evaluator, predictor, bound, result);
  if (const proto::FailureCause* cause =
          predictor.estimators().FindFailureCause(MakeKeyLookup(bound.values)))
    attributor.ReportFailureCause(*cause);
  std::vector<Value> old_values;
  if (old != nullptr) {
    const BoundConfiguration old_bound = evaluator.BindConfiguration(*old);
    FilterFindingsToChanges(evaluator, old_bound, bound, result);
    if (const Evaluation support = predictor.CheckSupport(old_bound); support.decision.accepted()) {
      old_values = old_bound.values;
    } else if (has_estimates) {
      result.add_advice(
          absl::StrCat("the file of ", FormatParameter("from"),
                       " has no estimate, so these are not the costs of the changes: ",
                       DescribeUnknownVerdict(evaluator.model(), support)));
    }
  }
  if (has_estimates) attributor.AttributeCosts(old_values);
  return result;
}

std::string FormatFailureCause(const Model& model, const proto::FailureCause& cause) {
  std::vector<Test> tests;
  // `path` points into `tests`, which must not reallocate.
  tests.reserve(cause.tests_size());
  std::vector<PathStep> path;
  for (const proto::OptionTest& test : cause.tests())
    path.push_back({&tests.emplace_back(FromProto(test)), !test.is_negated()});
  return FormatPath(model, path);
}

}  // namespace espalier
