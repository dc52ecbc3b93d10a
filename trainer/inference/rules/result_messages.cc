#include "trainer/inference/rules/result_messages.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "espalier/enum_names.h"
#include "model/graph.h"
#include "model/metadata.h"
#include "model/model_file.h"
#include "model/strip.h"

namespace espalier {
namespace {

proto::Condition ToProto(const Model& model, const Condition& condition) {
  proto::Condition out;
  out.set_text(condition.text);
  for (const int option : condition.one_of) out.add_one_of(model.options[option].name);
  const Option tally_option = {.name = "", .kind = OptionKind::kInteger};
  const Option& option = condition.option < 0 ? tally_option : model.options[condition.option];
  if (condition.option >= 0) out.set_option(option.name);
  if (condition.tally >= 0) out.set_tally(condition.tally + 1);
  for (const int64_t key : condition.keys) out.add_values(FormatKey(option, key));
  if (condition.lower) out.set_min(condition.lower->value);
  if (condition.upper) out.set_max(condition.upper->value);
  if (condition.lower && condition.lower->is_excluded) out.set_min_excluded(true);
  if (condition.upper && condition.upper->is_excluded) out.set_max_excluded(true);
  return out;
}

proto::Condition BuildTermFormula(const Term& term,
                                  absl::FunctionRef<proto::Condition(const Test&)> make_condition) {
  proto::Condition formula;
  std::string disjunction = (*formula.add_any_of() = make_condition(term.test)).text();
  for (const Test& test : term.or_else)
    absl::StrAppend(&disjunction, " or ", (*formula.add_any_of() = make_condition(test)).text());
  std::string conjunction;
  for (const Test& test : term.all_of)
    absl::StrAppend(&conjunction, (*formula.add_all_of() = make_condition(test)).text(), " and ");
  formula.set_text(conjunction + (conjunction.empty() || term.or_else.empty()
                                      ? disjunction
                                      : "(" + disjunction + ")"));
  return formula;
}

}  // namespace

void CountVerdict(Verdict verdict, proto::VerdictCounts& counts) {
  counts.set_accept(counts.accept() + (verdict == Verdict::kAccept ? 1 : 0));
  counts.set_reject(counts.reject() + (verdict == Verdict::kReject ? 1 : 0));
  counts.set_unknown(counts.unknown() + (verdict == Verdict::kUnknown ? 1 : 0));
}

proto::ModelResult SummarizeModel(const Model& model) {
  proto::ModelResult result;
  result.set_model("");  // The JSON has this field even if the caller sets no path.
  result.set_options(static_cast<int>(model.options.size()));
  result.set_device_bytes(static_cast<int>(WriteModel(StripModel(model)).value_or("").size()));
  for (const Profile& profile : model.profiles) {
    proto::Profile& out = *result.add_profiles();
    out.set_name(profile.name);
    out.set_objective(FormatObjective(profile));
    if (!profile.is_stripped()) *out.mutable_training() = profile.record;
    for (const Verdict verdict : ListRuleVerdicts(profile.graph))
      CountVerdict(verdict, *out.mutable_rule_counts());
    out.set_nodes(static_cast<int>(profile.graph.size()));
    size_t term_count = 0;
    for (const int tally : ListTestedTallies(profile.graph))
      term_count += model.tallies[tally].terms.size();
    out.set_tally_terms(static_cast<int>(term_count));
  }
  return result;
}

proto::Rule ToProto(const Model& model, const Profile& profile, const Rule& rule) {
  proto::Rule out;
  out.set_number(rule.number);
  out.set_verdict(GetEnumName(rule.leaf->verdict));
  out.set_text(rule.ToString());
  if (!profile.is_stripped()) {
    out.set_probability(rule.leaf->probability);
    // A cost model's graph has no row counts in any leaf, so the field stays unset.
    if (std::ranges::any_of(profile.graph, &Node::row_count)) out.set_rows(rule.leaf->row_count);
  }
  for (const Condition& condition : rule.conditions) {
    *out.add_conditions() = ToProto(model, condition);
  }
  return out;
}

void AddRules(const Model& model, const Profile& profile, proto::Profile& out) {
  const RuleBuilder builder(model);
  for (const Rule& rule : builder.ListRules(profile.graph)) {
    *out.add_rules() = ToProto(model, profile, rule);
  }
  for (const int index : ListTestedTallies(profile.graph)) {
    const Tally& tally = model.tallies[index];
    proto::Tally& entry = *out.add_tallies();
    entry.set_number(index + 1);
    entry.set_metric(tally.metric);
    entry.set_offset(tally.offset);
    entry.set_unit(tally.unit);
    entry.set_logarithmic(tally.logarithmic);
    if (std::ranges::any_of(profile.forecasts.per_metric(), [&](const proto::Forecast& forecast) {
          return forecast.has_tally() && forecast.tally().variance_tally() == index;
        }))
      entry.set_is_variance(true);
    for (const Term& term : tally.terms) {
      proto::Term& item = *entry.add_terms();
      const auto make_condition = [&](const Test& test) {
        return ToProto(model, builder.SimplifyPath({{&test, true}})[0]);
      };
      *item.mutable_condition() =
          term.size() == 1 ? make_condition(term.test) : BuildTermFormula(term, make_condition);
      item.set_weight(term.weight);
    }
  }
}

}  // namespace espalier
