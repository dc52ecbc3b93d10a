#include "trainer/learn/cost/prior_costs.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "base/vectors.h"
#include "model/metadata.h"

namespace espalier {
namespace {

class FormulaTranslator {
 public:
  FormulaTranslator(const Prior& prior, const Dataset& dataset, const LiteralRows& literals)
      : prior_(prior), dataset_(dataset), literals_(literals) {
    for (int literal = 0; literal < literals.size(); ++literal)
      literals_by_option_.emplace(literals.option(literal), literal);
  }

  std::optional<LiteralFormula> TranslateFormula(const proto::FormulaTerm& prior_term) const {
    LiteralFormula formula;
    for (const proto::OptionTest& test : prior_term.all_of()) {
      const int literal = FindClosestLiteral(test);
      if (literal == kNever) return std::nullopt;
      if (literal != kAlways) formula.all_of.push_back(literal);
    }
    for (const proto::OptionTest& test : prior_term.any_of())
      formula.any_of.push_back(FindClosestLiteral(test));
    std::erase_if(formula.any_of, [&](int literal) {
      return literal != kAlways && !std::ranges::binary_search(literals_.enabling(), literal);
    });
    if (formula.any_of.empty() && !prior_term.any_of().empty()) return std::nullopt;
    if (std::ranges::contains(formula.any_of, kAlways)) formula.any_of.clear();
    for (std::vector<int>* literal_list : {&formula.all_of, &formula.any_of}) {
      SortAndDeduplicate(*literal_list);
    }
    return formula;
  }

 private:
  static constexpr int kNever = -1;
  static constexpr int kAlways = -2;

  // Returns the literal on the same option, or kNever or kAlways, that agrees with `prior_test` in
  // the most rows.
  int FindClosestLiteral(const proto::OptionTest& prior_test) const {
    const Test test = FromProto(prior_test);
    const int option = prior_.GetNewOption(prior_test.option());
    Bits holds(literals_.word_count());
    for (int row = 0; row < literals_.row_count(); ++row) {
      const int64_t key = prior_.GetOldKey(prior_test.option(),
                                           option < 0 ? kAbsent : dataset_.values[option][row]);
      SetBit(holds, row, PassesTest(test, key) != prior_test.is_negated());
    }
    const auto count = static_cast<int>(CountBits(holds));
    std::pair best =
        std::min(std::pair(count, kNever), std::pair(literals_.row_count() - count, kAlways));
    for (auto [entry, end] = literals_by_option_.equal_range(option); entry != end; ++entry) {
      int differences = 0;
      for (size_t i = 0; i < holds.size(); ++i)
        differences += std::popcount(holds[i] ^ literals_[entry->second][i]);
      best = std::min(best, {differences, entry->second});
    }
    return best.second;
  }

  const Prior& prior_;
  const Dataset& dataset_;
  const LiteralRows& literals_;
  std::multimap<int, int> literals_by_option_;
};

bool AreValidPartCosts(const proto::PartCosts& stored, const Prior& prior) {
  const auto is_finite = [](double number) { return std::isfinite(number); };
  const auto is_formula = [&](int formula) {
    return formula >= 0 && formula < stored.formulas_size();
  };
  return stored.costs_size() == stored.formulas_size() &&
         std::ranges::all_of(stored.costs(), is_finite) &&
         std::ranges::all_of(stored.formulas(),
                             [&](const proto::FormulaTerm& formula) {
                               return AreValid(formula.all_of(), prior.model()) &&
                                      AreValid(formula.any_of(), prior.model());
                             }) &&
         std::ranges::all_of(stored.parts(), [&](const proto::PartCosts::Part& part) {
           return part.formulas_size() == part.amounts_size() &&
                  std::ranges::all_of(part.formulas(), is_formula) &&
                  std::ranges::all_of(part.amounts(), is_finite);
         });
}

}  // namespace

absl::StatusOr<PriorCosts> ReadPriorCosts(const Prior& prior, const std::string& metric,
                                          const Dataset& dataset, const LiteralRows& literals) {
  if (!prior.HasMetric(metric) || prior.GetEstimator(metric).parts().empty())
    return NotFoundError("the model of %s has no parts of %s to update; remove that flag",
                         FormatParameter("prior"), QuoteString(metric));
  PriorCosts prior_costs;
  if (!prior_costs.stored.ParseFromString(prior.GetEstimator(metric).parts()) ||
      !AreValidPartCosts(prior_costs.stored, prior))
    return DataLossError("the model of %s is damaged", FormatParameter("prior"));
  const FormulaTranslator translator(prior, dataset, literals);
  for (const proto::FormulaTerm& formula : prior_costs.stored.formulas())
    prior_costs.formulas.push_back(translator.TranslateFormula(formula));
  return prior_costs;
}

std::string SerializePartCosts(Costs costs, const TermColumns& terms) {
  for (const auto& [formula, cost] : costs.terms) costs.InternFormula(formula);
  costs.parts.mutable_costs()->Resize(static_cast<int>(costs.formula_indices.size()), 0);
  for (size_t i = 0; i < costs.formula_indices.size(); ++i) costs.parts.add_formulas();
  for (const auto& [formula, index] : costs.formula_indices) {
    proto::FormulaTerm& stored = *costs.parts.mutable_formulas(index);
    for (const int literal : formula.all_of)
      *stored.add_all_of() = ToProto(terms.test(literal / 2), literal % 2 != 0);
    for (const int literal : formula.any_of)
      *stored.add_any_of() = ToProto(terms.test(literal / 2), literal % 2 != 0);
    costs.parts.set_costs(index, costs.terms[formula]);
  }
  return costs.parts.SerializeAsString();
}

}  // namespace espalier
