#include "trainer/repair/fix.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "espalier/configuration.h"
#include "espalier/enum_names.h"
#include "model/graph.h"
#include "model/metadata.h"
#include "trainer/inference/estimates/number_format.h"
#include "trainer/inference/estimates/predictor.h"
#include "trainer/inference/explanation.h"
#include "trainer/inference/graph_formulas.h"
#include "trainer/repair/alternatives.h"
#include "trainer/repair/nearest.h"
#include "trainer/repair/search_space.h"
#include "trainer/space/solving/constraint_conflict.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

std::vector<InputValue> ReadInputValues(const Configuration& configuration,
                                        const ModelEvaluator& evaluator) {
  const BoundConfiguration bound = evaluator.BindConfiguration(configuration);
  std::vector<InputValue> input(bound.values.size());
  for (size_t option = 0; option < input.size(); ++option) {
    input[option].value = bound.values[option];
    if (bound.sources[option] != nullptr)
      input[option].text = GetUnescapedValue(*bound.sources[option]);
  }
  return input;
}

// The file's setting and the model's option that correspond to one option of the space.
struct OptionMapping {
  const Setting* source = nullptr;
  int model_option = -1;  // Index in the model, or -1.
};

class Fixer {
 public:
  Fixer(const SpaceBinding& binding, const FixRequest& request,
        const std::vector<InputValue>& input)
      : predictor_(binding.evaluator()),
        evaluator_(binding.evaluator()),
        space_(binding.space()),
        binding_(binding),
        request_(request),
        before_(predictor_.PredictMetrics(request.configuration)),
        mappings_(space_.options().size()) {
    for (const Setting& setting : request.configuration.settings) {
      int option = space_.MatchOption(ToView(setting.name));
      if (option < 0 && setting.form == Form::kMacro)
        option = space_.MatchOption(absl::StripSuffix(ToView(setting.name), "_MODULE"));
      if (option >= 0) mappings_[option].source = &setting;
    }
    for (int option = 0; option < std::ssize(input); ++option)
      mappings_[binding.source(option)].model_option = option;
    const std::vector<bool> forced = FindBackbone(space_.cnf, space_.GetSelectionLiterals());
    for (size_t i = 0; i < mappings_.size(); ++i) {
      const SpaceOption& option = space_.options()[i];
      const OptionMapping& mapping = mappings_[i];
      // Abstract and forced options only structure the space, so a file need not list them.
      const bool is_structural =
          mapping.source == nullptr && (option.is_abstract || forced[ToSlot(option.variable)]);
      start_.push_back(
          mapping.model_option >= 0
              ? FindMeasuredStartValue(option, mapping.model_option, input[mapping.model_option])
          : is_structural ? kUnspecifiedValue
                          : FindUnmeasuredStartValue(option, mapping.source));
    }
  }

  // `has_space` is true if the user supplied a space that defines validity.
  absl::StatusOr<proto::FixResult> BuildResult(bool has_space) const {
    ASSIGN_OR_RETURN(const Literals pinned, GetPinnedLiterals());
    Literals required = NegateFormula({binding_.FindUnmeasuredLiterals()}).literals;
    required.append_range(pinned);
    const NearestPoint nearest = FindNearestSupportedPoint(required);
    const Alternatives alternatives = SearchAlternatives(nearest, required, has_space);
    proto::FixResult result;
    result.set_objective(FormatObjective(evaluator_.profile()));
    result.set_found(!alternatives.points.empty() && !alternatives.are_unaccepted);
    if (alternatives.are_tight) result.set_is_tight(true);
    for (const Point& point : alternatives.points)
      RETURN_IF_ERROR(RecordAlternative(point, result.found(), *result.add_alternatives()));
    if (result.found()) {
      *result.mutable_changes() = result.alternatives(0).changes();
      *result.mutable_rule() = result.alternatives(0).rule();
      result.set_proven(nearest.is_proven && nearest.point &&
                        CountChanges(alternatives.points[0]) <= CountChanges(*nearest.point));
      return result;
    }
    if (const std::string conflict = ExplainConstraintConflict(space_, pinned); !conflict.empty())
      return InvalidArgumentError("the values of the options to keep violate these constraints:%s",
                                  conflict);
    result.set_proven(nearest.is_proven && alternatives.is_infeasible);
    return result;
  }

 private:
  int CountChanges(const Point& point) const {
    int change_count = 0;
    for (size_t i = 0; i < point.size(); ++i)
      change_count += start_[i] != kUnspecifiedValue && start_[i] != point[i] ? 1 : 0;
    return change_count;
  }

  // Runs the beam search on the estimates. Uses only `nearest` if no clause can be estimated or no
  // change is needed.
  Alternatives SearchAlternatives(const NearestPoint& nearest, const Literals& required,
                                  bool has_space) const {
    const Estimators& estimators = predictor_.estimators();
    const bool is_estimated =
        !SelectEstimatedClauses(GetClauses(evaluator_.profile()), estimators).empty() &&
        std::ranges::none_of(estimators.options(), [&](int option) {
          return start_[binding_.source(option)] == kUnspecifiedValue;
        });
    if (is_estimated && !(nearest.point && CountChanges(*nearest.point) == 0))
      return FindAlternatives(
          {binding_, start_, required, nearest.point, request_.max_alternatives, has_space});
    if (!nearest.point) return {.is_infeasible = true};
    return {{MinimizeNumericChanges(*nearest.point, required)}};
  }

  // Returns the nearest accepted point. If it has a value inside a gap whose endpoints are not both
  // accepted, excludes that value and repeats the search.
  NearestPoint FindNearestSupportedPoint(Literals required) const {
    for (bool is_first = true;; is_first = false) {
      NearestPoint nearest = FindNearestPoint(binding_, start_, required);
      nearest.is_proven &= is_first;
      const Evaluation evaluation = nearest.point ? EvaluatePoint(*nearest.point) : Evaluation();
      if (evaluation.decision.reason != Reason::kFarFromMeasured || evaluation.guard != nullptr)
        return nearest;
      const int source = binding_.source(evaluation.decision.option);
      required.push_back(-space_.options()[source].literal((*nearest.point)[source]));
    }
  }

  // Returns the index in `option` of the value of `input`. The key parsed by the runtime takes
  // precedence over the text, as the runtime also reads hexadecimal and autoconf.h.
  int FindMeasuredStartValue(const SpaceOption& option, int model_option,
                             const InputValue& input) const {
    if (input.value.key == kNotGiven) return kUnspecifiedValue;
    const int text_match = option.FindValue(input.text);
    if (text_match >= 0 && binding_.key(model_option, text_match) == input.value.key)
      return text_match;
    if (input.value.key == kOtherCategory &&
        HasCategories(evaluator_.model().options[model_option].kind))
      return kOutOfDomainValue;
    for (int value = 0; value < option.size(); ++value) {
      if (binding_.key(model_option, value) == input.value.key) return value;
    }
    return kOutOfDomainValue;
  }

  // Returns the value index for an option that the model lacks. A Boolean option of the space may
  // only indicate whether a string or a number is set, so any other text maps to 1.
  int FindUnmeasuredStartValue(const SpaceOption& option, const Setting* source) const {
    if (source == nullptr)
      return request_.configuration.extent >= Extent::kResolved && option.is_boolean()
                 ? 0
                 : kUnspecifiedValue;
    const int value = option.FindValue(GetUnescapedValue(*source));
    return value < 0 && option.is_boolean() ? 1 : value;
  }

  absl::StatusOr<Literals> GetPinnedLiterals() const {
    Literals pinned;
    for (const std::string& glob : request_.pinned_globs) {
      bool has_match = false;
      for (size_t i = 0; i < start_.size(); ++i) {
        const SpaceOption& option = space_.options()[i];
        if (!MatchesGlob(StripKconfigPrefix(ToText(glob)),
                         StripKconfigPrefix(ToText(option.name))) &&
            !MatchesOptionGlob(ToText(glob), ToText(option.name)))
          continue;
        has_match = true;
        if (start_[i] >= 0) pinned.push_back(option.literal(start_[i]));
        if (start_[i] == kOutOfDomainValue)
          return InvalidArgumentError("%s cannot be kept: its value is not one of %s",
                                      QuoteString(option.name), FormatList(option.values));
      }
      if (!has_match)
        return NotFoundError("%s names %s, which is not an option%s", FormatParameter("keep"),
                             QuoteString(glob), FormatSuggestion(glob, space_.GetOptionNames()));
    }
    return pinned;
  }

  Evaluation EvaluatePoint(const Point& point) const {
    return evaluator_.EvaluateConfiguration(ToModelValues(binding_, point));
  }

  // Moves each changed number of `point` to the value nearest to its start value that is still
  // accepted and valid.
  Point MinimizeNumericChanges(Point point, const Literals& required) const {
    Solver solver(space_.cnf);
    for (const int literal : required) solver.AddClause({literal});
    for (size_t i = 0; i < point.size(); ++i) {
      if (start_[i] < 0 || mappings_[i].model_option < 0 ||
          HasCategories(evaluator_.model().options[mappings_[i].model_option].kind))
        continue;
      const int target = point[i];
      for (point[i] = start_[i]; point[i] != target;) {
        point[i] += target > start_[i] ? 1 : -1;
        if (EvaluatePoint(point).decision.accepted() &&
            solver.FindSolution(space_.GetLiterals(point)))
          break;
      }
    }
    return point;
  }

  void AddChange(int index, int value, Configuration& fixed, proto::Alternative& result) const {
    const SpaceOption& option = space_.options()[index];
    const auto [source, model_option] = mappings_[index];
    const auto is_switch = [&](int value_index) {
      return option.is_boolean() ||
             (model_option >= 0 && binding_.key(model_option, value_index) == kAbsent);
    };
    const auto format_value = [&](int value_index) {
      return is_switch(value_index)
                 ? std::string(option.is_boolean() && value_index == 1 ? "on" : "off")
                 : option.values[value_index];
    };
    proto::Change& change = *result.add_changes();
    change.set_option(source != nullptr && space_.MatchOption(ToView(source->name)) == index
                          ? std::string(ToView(source->name))
                          : option.name);
    if ((start_[index] >= 0 && start_[index] != value) || source != nullptr)
      change.set_from(start_[index] >= 0 ? format_value(start_[index])
                                         : EscapeControlCharacters(GetUnescapedValue(*source)));
    if (source != nullptr) change.set_line(static_cast<int>(source->line));
    change.set_to(format_value(value));
    change.set_is_switch(is_switch(value));
    change.set_is_string(!change.is_switch() &&
                         (model_option >= 0 ? evaluator_.model().options[model_option].kind
                                            : option.kind) == OptionKind::kCategory);
    const char* switch_text = change.to() == "on" ? "y" : "n";
    AddSetting(change.option(), change.is_switch() ? switch_text : change.to(),
               change.to().empty() ? Form::kString : Form::kBare, fixed);
  }

  // Adds the changes from the start values to `point` to `result`. If `is_accepted`, verifies them
  // with the runtime, and also sets each unspecified option that the verdict needs.
  absl::Status RecordAlternative(const Point& point, bool is_accepted,
                                 proto::Alternative& result) const {
    Configuration fixed = request_.configuration;
    // The options that a substitution fixes when other options make them inactive.
    std::vector<int> conditional;
    for (const auto& [all_of, level] : evaluator_.model().substitutions) {
      if (all_of[0].option != level.option && !std::ranges::contains(conditional, level.option))
        conditional.push_back(level.option);
    }
    std::vector<bool> is_set(point.size());
    for (int i = 0; i < std::ssize(point); ++i) {
      // An option that the file lacks needs its own line once its parent is on.
      const bool may_be_revealed =
          mappings_[i].source == nullptr && mappings_[i].model_option >= 0 &&
          evaluator_.model().options[mappings_[i].model_option].parent >= 0;
      is_set[i] = start_[i] != kUnspecifiedValue && (start_[i] != point[i] || !may_be_revealed);
      if (is_set[i] && start_[i] != point[i] &&
          !std::ranges::contains(conditional, mappings_[i].model_option))
        AddChange(i, point[i], fixed, result);
    }
    // An option that becomes inactive needs no change, but one that becomes active may need one.
    for (const int option : conditional) {
      const int i = binding_.source(option);
      if (is_set[i] &&
          evaluator_.BindConfiguration(fixed).values[option].key != binding_.key(option, point[i]))
        AddChange(i, point[i], fixed, result);
    }
    while (true) {
      const proto::CheckResult explanation = ExplainVerdict(evaluator_, fixed);
      if (GetVerdict(explanation) == Verdict::kAccept || !is_accepted) {
        *result.mutable_rule() = explanation.rule();
        SetEstimates(predictor_, before_, fixed, result);
        return absl::OkStatus();
      }
      const auto& findings = explanation.findings();
      const int option = findings.empty() ? -1 : space_.MatchOption(findings[0].option());
      if (option < 0 || is_set[option]) {
        return InvalidArgumentError(
            "cannot verify any fix: %s; %s",
            findings.empty() ? "the model does not accept it" : findings[0].message(),
            explanation.advice().empty() ? "see `espalier check`" : explanation.advice(0));
      }
      is_set[option] = true;
      AddChange(option, point[option], fixed, result);
    }
  }

  const Predictor predictor_;
  const ModelEvaluator& evaluator_;
  const Space& space_;
  const SpaceBinding& binding_;
  const FixRequest& request_;
  proto::PredictResult before_;
  // Both are indexed by option of the space.
  std::vector<OptionMapping> mappings_;
  std::vector<int> start_;  // The input's value index, kOutOfDomainValue or kUnspecifiedValue.
};

}  // namespace

void SetEstimates(const Predictor& predictor, const proto::PredictResult& before,
                  const Configuration& fixed, proto::Alternative& alternative) {
  *alternative.mutable_estimates() = predictor.PredictMetrics(fixed).estimates();
  for (int i = 0; i < std::min(before.estimates_size(), alternative.estimates_size()) &&
                  !alternative.changes().empty();
       ++i) {
    const proto::MetricEstimate& after = alternative.estimates(i);
    proto::Saving& saving = *alternative.add_savings();
    saving.set_metric(after.metric());
    saving.set_value(before.estimates(i).value() - after.value());
    saving.set_text(FormatSignedMetricValue(-saving.value(), (after.high() - after.low()) / 2,
                                            predictor.estimators()[i].unit()));
  }
}

absl::StatusOr<proto::FixResult> FindFix(const ModelEvaluator& evaluator, const Space& user_space,
                                         const FixRequest& request) {
  const std::vector<InputValue> input = ReadInputValues(request.configuration, evaluator);
  ASSIGN_OR_RETURN(Space space, BuildSearchSpace(evaluator.model(), input, user_space));
  if (const std::string conflict = ExplainConstraintConflict(space, {}); !conflict.empty())
    return InvalidArgumentError(
        "no measured value is valid in the space; these constraints conflict:%s", conflict);
  ASSIGN_OR_RETURN(const SpaceBinding binding, SpaceBinding::Create(evaluator, space));
  // Encode the guards as constraints, except single-path tally guards, which the search enforces.
  GraphEncoder encoder(binding, space.cnf);
  for (const Guard* guard : evaluator.GetActiveGuards()) {
    if (ListTestedTallies(guard->graph).empty() || !FindSinglePath(*guard))
      space.cnf.RequireFormula(
          NegateFormula(encoder.EncodeViolation(*guard)),
          space.AddOrigin("the model", DescribeUnknownVerdict(evaluator.model(),
                                                              {.decision = {}, .guard = guard})));
  }
  if (!Solver(space.cnf).FindSolution())
    return InvalidArgumentError("no configuration of the space passes the model's guards:%s",
                                ExplainConstraintConflict(space, {}));
  return Fixer(binding, request, input).BuildResult(!user_space.options().empty());
}

}  // namespace espalier
