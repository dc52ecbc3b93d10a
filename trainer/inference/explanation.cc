#include "trainer/inference/explanation.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "espalier/configuration.h"
#include "espalier/enum_names.h"
#include "model/graph.h"
#include "model/metadata.h"
#include "trainer/inference/rules/result_messages.h"
#include "trainer/inference/rules/rule.h"

namespace espalier {
namespace {

constexpr const char* kResolveAdvice =
    "give it a value, or resolve the file first, as `make olddefconfig` does";

// Each spelling suggestion scans all option names, so their number is limited.
constexpr size_t kMaxSuggestions = 20;
// Keeps the list of findings short enough to read.
constexpr size_t kMaxReportedTerms = 5;

// Describes why `value` is outside the measured values of `domain`. `text` is its source text.
std::string DescribeOutOfDomainValue(const Option& domain, Value value, absl::string_view text) {
  const std::string prefix =
      absl::StrCat("option ", QuoteString(domain.name), " is ", QuoteString(text));
  if (HasCategories(domain.kind)) {
    return absl::StrCat(prefix, ", which was never measured",
                        FormatSuggestion(text, domain.categories), "; the measurements have ",
                        FormatList(domain.categories));
  }
  if (domain.min == domain.max)
    return absl::StrCat(prefix, ", but was ", FormatKey(domain, domain.min),
                        " in every measurement");
  if (domain.kind == OptionKind::kBoolean)
    return absl::StrCat(prefix, ", but was only measured on and off");
  const char* kind = domain.kind == OptionKind::kReal ? "a number" : "a whole number";
  return absl::StrCat(
      prefix, value.key == kUnreadable ? absl::StrCat(", which is not ", kind, " in") : ", outside",
      " the measured range, ", FormatKey(domain, domain.min), " to ", FormatKey(domain, domain.max),
      absl::StrContains(text, ',') ? "; write a decimal point, and no thousands separator" : "");
}

std::string DescribeGuardViolation(const Model& model, const Guard& guard) {
  if (guard.is_constraint)
    return absl::StrCat("it breaks a constraint of the space", guard.text.empty() ? "" : ", ",
                        EscapeControlCharacters(guard.text));
  if (!guard.text.empty()) return EscapeControlCharacters(guard.text);
  const std::optional<std::vector<PathStep>> path = FindSinglePath(guard);
  if (!path || !ListTestedTallies(guard.graph).empty())
    return "it is unlike every measured configuration";
  return "no measurement shows that it is acceptable when " + FormatPath(model, *path);
}

class Explainer {
 public:
  Explainer(const ModelEvaluator& evaluator, const Configuration& configuration)
      : evaluator_(evaluator),
        model_(evaluator.model()),
        configuration_(configuration),
        bound_(evaluator.BindConfiguration(configuration)) {}

  proto::CheckResult BuildExplanation() && {
    std::vector<PathStep> path;
    const Evaluation evaluation = evaluator_.EvaluateConfiguration(bound_, &path);
    const Reason reason = evaluation.decision.reason;
    result_.set_verdict(GetEnumName(evaluation.decision.verdict));
    result_.set_reason(GetEnumName(reason));
    result_.set_profile(evaluator_.profile().name);
    result_.set_objective(FormatObjective(evaluator_.profile()));
    if (evaluation.leaf != nullptr) {
      ReportRule(evaluation, path);
    } else if (reason == Reason::kStale) {
      AddFinding("", nullptr, DescribeUnknownVerdict(model_, evaluation), result_);
      result_.add_advice(
          "bring the model up to date: run its `specialize` or `train` again with the new stamp, "
          "and " +
          FormatParameter("prior"));
    } else if (reason == Reason::kNoValue) {
      ReportMissingValue(evaluation.decision.option);
    } else if (reason == Reason::kFarFromMeasured || reason == Reason::kInvalid) {
      ReportGuard(evaluation);
    } else {
      ReportUnmeasuredOptions(evaluation);
    }
    return std::move(result_);
  }

 private:
  void ReportUnmeasuredOptions(const Evaluation& evaluation) {
    const auto names =
        model_.options | std::views::transform(&Option::name) | std::ranges::to<std::vector>();
    std::vector<std::string> unwaived;
    for (const Setting* setting : bound_.unknown) {
      const std::string& name = unwaived.emplace_back(ToView(setting->name));
      AddFinding(
          name, setting,
          absl::StrCat("option ", QuoteString(name), EnablesOption(*setting) ? " is set, but" : "",
                       " was never measured",
                       unwaived.size() <= kMaxSuggestions ? FormatSuggestion(name, names) : ""),
          result_);
    }
    for (int option = 0; option < std::ssize(values_); ++option) {
      if (!evaluator_.IsUnsupportedValue(option, values_[option]) &&
          names[option] != evaluation.option)
        continue;
      AddFinding(unwaived.emplace_back(names[option]), sources_[option],
                 DescribeUnmeasuredValue(option), result_);
    }
    result_.add_advice(absl::StrCat("measure such configurations and train again; or, if ",
                                    unwaived.size() == 1 ? "this option" : "these options",
                                    " cannot matter, add ",
                                    FormatListParameter("ignore", unwaived)));
  }

  // Reports the finding at the guard's option that is set last in the file. A guard that tests a
  // tally gets no location.
  void ReportGuard(const Evaluation& evaluation) {
    std::vector<int> options = {evaluation.decision.option};
    if (evaluation.guard != nullptr)
      options = ListTestedTallies(evaluation.guard->graph).empty()
                    ? ListTestedOptions(model_, {&evaluation.guard->graph})
                    : std::vector<int>();
    const auto last = std::ranges::max_element(options, {}, [&](int option) {
      return sources_[option] == nullptr ? 0 : sources_[option]->line;
    });
    const bool has_location = last != options.end();
    AddFinding(has_location ? model_.options[*last].name : "",
               has_location ? sources_[*last] : nullptr, DescribeUnknownVerdict(model_, evaluation),
               result_);
    if (evaluation.decision.reason == Reason::kFarFromMeasured)
      result_.add_advice(
          "measure such configurations and train again; or, to go by the rules all the same, add " +
          FormatParameter("extrapolate"));
  }

  std::string GetValueText(int option) const {
    const Setting* source = sources_[option];
    if (source == nullptr) return "not set";
    const bool is_module = evaluator_.checker().FindOption(source->name) == kNotFound;
    return is_module && EnablesOption(*source) ? "m" : std::string(ToView(source->value));
  }

  std::string DescribeUnmeasuredValue(int option) const {
    const Setting* source = sources_[option];
    if (source != nullptr && values_[option].key == kUnreadable) {
      const std::string name = QuoteString(model_.options[option].name);
      Setting reparsed = *source;
      if (ReadValue(evaluator_.checker(), option, reparsed).key != kUnreadable)
        return absl::StrCat("option ", name, " gets another value as ",
                            QuoteString(ToView(source->name)),
                            " than it has elsewhere in the file; remove one of the two");
      reparsed.form = Form::kBare;
      if (ReadValue(evaluator_.checker(), option, reparsed).key != kUnreadable)
        return absl::StrCat("option ", name, " is ", QuoteString(ToView(source->value)),
                            ", which C reads as octal; leave out the leading zero");
    }
    return DescribeOutOfDomainValue(model_.options[option], values_[option], GetValueText(option));
  }

  void ReportMissingValue(int option) {
    const Option& missing = model_.options[option];
    const bool is_unreadable = values_[option].key == kUnreadable;
    AddFinding(missing.name, sources_[option],
               is_unreadable ? DescribeUnmeasuredValue(option)
                             : absl::StrCat("the decision needs option ", QuoteString(missing.name),
                                            ", which has no value"),
               result_);
    if (!is_unreadable && missing.parent >= 0 && sources_[missing.parent] != nullptr &&
        EnablesOption(*sources_[missing.parent])) {
      AddFinding(model_.options[missing.parent].name, sources_[missing.parent],
                 absl::StrCat("option ", QuoteString(model_.options[missing.parent].name),
                              " is on, but the file lacks the options that it reveals"),
                 result_);
      result_.add_advice("resolve the file, as `make olddefconfig` does");
      return;
    }
    const bool could_be_off = !is_unreadable && configuration_.extent < Extent::kResolved &&
                              AbsentValue(evaluator_.checker(), option).key != kNotGiven;
    result_.add_advice(absl::StrCat(
        could_be_off && model_.source > Source::kTable ? kResolveAdvice : "give it a value",
        could_be_off ? "; or, if all that the configuration leaves out is off, add " +
                           FormatParameter("absent_is_off")
                     : ""));
  }

  // Returns the choices that have exactly one option on, and adds advice for each violated choice.
  std::vector<std::vector<int>> FindSatisfiedChoices() {
    std::vector<std::vector<int>> satisfied;
    for (const std::vector<int>& choice : model_.choices) {
      const auto count_key = [&](int64_t key) {
        return static_cast<size_t>(
            std::ranges::count(choice, key, [&](int option) { return values_[option].key; }));
      };
      if (count_key(1) == 1) {
        satisfied.push_back(choice);
      } else if (count_key(1) > 1 || count_key(0) == choice.size()) {
        const auto names =
            choice |
            std::views::transform([&](int option) { return model_.options[option].name; }) |
            std::ranges::to<std::vector>();
        result_.add_advice(absl::StrCat("every measured configuration had exactly one of ",
                                        FormatList(names), " on, and this one has ", count_key(1)));
      }
    }
    return satisfied;
  }

  // Returns the options whose terms move the tally of `condition` most in the direction of its
  // test's outcome.
  std::vector<int> FindTopContributors(const Condition& condition) const {
    const int direction = condition.min != INT64_MIN ? 1 : -1;
    std::vector<std::pair<int, int>> contributions;
    for (const Term& term : model_.tallies[condition.tally].terms) {
      const bool holds = term.IsSatisfied(
          [&](const Test& test) { return PassesTest(test, values_[test.operand].key); });
      const int contribution = term.weight * direction * (holds ? 1 : -1);
      if (contribution > 0) contributions.emplace_back(-contribution, term.test.operand);
    }
    std::ranges::sort(contributions);
    return contributions | std::views::values | std::views::take(kMaxReportedTerms) |
           std::ranges::to<std::vector>();
  }

  void ReportRule(const Evaluation& evaluation, const std::vector<PathStep>& path) {
    const Rule rule = {evaluation.rule, evaluation.leaf,
                       RuleBuilder(model_, FindSatisfiedChoices()).SimplifyPath(path)};
    *result_.mutable_rule() = ToProto(model_, evaluator_.profile(), rule);
    if (evaluation.decision.accepted()) return;
    // If a guard also applies, the verdict is unknown at any cutoff, so report the guard instead of
    // advising a measurement or another cutoff.
    if (const Evaluation support = evaluator_.CheckSupport(bound_);
        evaluation.decision.reason == Reason::kTooClose && support.guard != nullptr) {
      ReportGuard(support);
      return;
    }
    std::set<int> reported_options;
    for (const Condition& condition : rule.conditions) {
      std::vector<int> options = condition.one_of;
      std::erase_if(options, [&](int option) { return values_[option].key != 1; });
      if (condition.option >= 0) options = {condition.option};
      if (condition.tally >= 0) options = FindTopContributors(condition);
      for (const int option : options) {
        if (!reported_options.insert(option).second) continue;
        const std::string& name = model_.options[option].name;
        AddFinding(
            name, sources_[option],
            absl::StrCat("option ", QuoteString(name), " is ", QuoteString(GetValueText(option)),
                         ", which ", condition.tally >= 0 ? "weighs on" : "is part of", " rule ",
                         rule.number),
            result_);
      }
    }
    if (evaluation.decision.reason == Reason::kTooClose) {
      result_.add_advice("measure this configuration; or, for a yes or a no, train with " +
                         FormatParameter("cutoff"));
    }
  }

  const ModelEvaluator& evaluator_;
  const Model& model_;
  const Configuration& configuration_;

  const BoundConfiguration bound_;
  const std::vector<Value>& values_ = bound_.values;
  const std::vector<const Setting*>& sources_ = bound_.sources;

  proto::CheckResult result_;
};

}  // namespace

proto::CheckResult ExplainVerdict(const ModelEvaluator& evaluator,
                                  const Configuration& configuration) {
  return Explainer(evaluator, configuration).BuildExplanation();
}

void AddFinding(const std::string& option, const Setting* source, const std::string& message,
                proto::CheckResult& result) {
  proto::Finding& finding = *result.add_findings();
  finding.set_option(EscapeControlCharacters(option));
  finding.set_message(message);
  if (source != nullptr && source->line > 0) finding.set_line(static_cast<int>(source->line));
}

std::string DescribeUnknownVerdict(const Model& model, const Evaluation& evaluation) {
  if (evaluation.guard != nullptr) return DescribeGuardViolation(model, *evaluation.guard);
  const std::string option = "option " + QuoteString(evaluation.option);
  switch (evaluation.decision.reason) {
    case Reason::kStale:
      return model.stamp.empty() ? "the model has no stamp to compare with"
                                 : "the model has another stamp, " + QuoteString(model.stamp);
    case Reason::kNoValue:
      return absl::StrCat(option, " has no value that the decision can use",
                          model.source > Source::kTable ? absl::StrCat("; ", kResolveAdvice) : "");
    case Reason::kUnmeasuredOption:
      return option + " was never measured";
    case Reason::kFarFromMeasured:
      return option + " lies between two measured values, and one of those is not accepted";
    default:
      return option + " holds a value that was never measured";
  }
}

}  // namespace espalier
