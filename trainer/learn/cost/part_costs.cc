#include "trainer/learn/cost/part_costs.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"
#include "trainer/learn/cost/presence.h"
#include "trainer/learn/cost/sizes.h"
#include "trainer/learn/cost/totals.h"

namespace espalier {
namespace {

// A group gets one sampled presence formula per this many bytes, and at least one.
constexpr double kBytesPerSample = 48;
constexpr int kMaxPresenceSamples = 8;
// Number of part kinds with separate totals. Further kinds are merged into the last.
constexpr int kMaxPartKinds = 32;

// The parts that are present in the same set of builds.
struct PartGroup {
  Bits present;
  double bytes = 0;
  absl::string_view file = {};  // The source file of one of the parts, if known.
  std::vector<Presence> presence = {};
};

struct PartRows {
  std::vector<float> sizes;  // Per build that has the part; the element size for an array.
  const ArrayLength* length = nullptr;
  int group = -1;
  int kind = 0;
  // True if the size differs in many builds, as for a table, relocations or compressed text. Such a
  // part grows with the other parts.
  bool is_derived = false;
  // For a derived part that only some builds have: a literal, or -1 for true, per regressor. The
  // regressor is the feature count in builds where the literal holds, and 0 elsewhere.
  std::vector<int> gates = {};
  SizeFit fit = {};
};

// Returns FILE for a `name` of the form SECTION:FILE:SYMBOL, and otherwise "".
absl::string_view GetPartFile(absl::string_view name) {
  const size_t first = name.find(':');
  const size_t last = name.rfind(':');
  return first == last ? "" : name.substr(first + 1, last - first - 1);
}

// Returns the section of `name`, with a suffix if it is a string or a local symbol.
std::string GetPartKind(absl::string_view name) {
  if (!absl::StrContains(name, ':')) return "";
  return absl::StrCat(name.substr(0, name.find(':')), absl::StrContains(name, ":string-")
                                                          ? " string"
                                                      : std::ranges::count(name, ':') > 1 ? " local"
                                                                                          : "");
}

// Returns, for each enabling literal, the bytes attributed to it plus the median over all literals.
std::vector<double> ComputeBytesByLiteral(const LiteralRows& literals, const Costs& costs) {
  std::vector<double> by_column(literals.size() / 2);
  for (const auto& [formula, cost] : costs.terms) {
    for (const int literal : formula.all_of) by_column[literal / 2] += std::abs(cost);
    for (const int literal : formula.any_of)
      by_column[literal / 2] += std::abs(cost) / static_cast<double>(formula.any_of.size());
  }
  std::vector<double> amounts;
  for (const int literal : literals.enabling()) amounts.push_back(by_column[literal / 2]);
  std::vector<double> sorted = amounts;
  std::ranges::sort(sorted);
  for (double& amount : amounts) amount += 1 + sorted[sorted.size() / 2];
  return amounts;
}

// Keeps the formulas with the highest absolute cost per test, up to `max_tests` tests in total.
void PruneFormulas(const LiteralRows& literals, size_t max_tests, Costs& costs) {
  const auto count_tests = [](const LiteralFormula& formula) {
    const auto negation_count =
        std::ranges::count_if(formula.all_of, [](int literal) { return literal % 2 != 0; });
    return (formula.all_of.size() + formula.any_of.size()) << negation_count;
  };
  std::vector<std::pair<double, const LiteralFormula*>> ranked;
  for (const auto& [formula, cost] : costs.terms) {
    if (count_tests(formula) > 1)
      ranked.emplace_back(std::abs(cost) / static_cast<double>(count_tests(formula)), &formula);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           &std::pair<double, const LiteralFormula*>::first);
  size_t test_count = literals.enabling().size();
  for (const auto& [cost_per_test, formula] : ranked) {
    test_count += count_tests(*formula);
    if (test_count > max_tests) costs.terms.erase(costs.terms.find(*formula));
  }
}

class PartCostLearner {
 public:
  PartCostLearner(const LiteralRows& literals, const PartsSample& sample)
      : literals_(literals), sample_(sample), parts_(sample.parts.names.size()) {}

  Costs LearnCosts() && {
    GroupParts();
    InferGroupPresence();
    const Eigen::MatrixXd by_kind = ComputeTotalsByKind();

    RunParallelChunks(static_cast<int>(parts_.size()), 64, [&](int first, int end) {
      for (PartRows& part : std::span(parts_).subspan(first, end - first)) {
        if (part.group >= 0) FitPart(by_kind, part);
      }
    });
    Costs costs = AssembleCosts();
    CompleteCosts(literals_, sample_, costs);
    if (sample_.records_parts) RecordParts(costs);
    return costs;
  }

 private:
  void GroupParts() {
    std::vector<Bits> present(parts_.size(), Bits(literals_.word_count()));
    for (int row = 0; row < literals_.row_count(); ++row) {
      for (const auto& [part, size] : sample_.parts.rows[sample_.rows[row]]) {
        SetBit(present[part], row);
        parts_[part].sizes.push_back(size);
      }
    }
    absl::flat_hash_map<Bits, int> group_by_presence;
    absl::flat_hash_map<std::string, int> kind_by_name;
    for (size_t i = 0; i < parts_.size(); ++i) {
      PartRows& part = parts_[i];
      if (part.sizes.empty()) continue;
      const std::string& name = sample_.parts.names[i];
      part.kind =
          std::min(kMaxPartKinds - 1,
                   kind_by_name.try_emplace(GetPartKind(name), kind_by_name.size()).first->second);
      part.group = group_by_presence.try_emplace(present[i], groups_.size()).first->second;
      if (part.group == std::ssize(groups_)) groups_.push_back({present[i]});
      PartGroup& group = groups_[part.group];
      group.bytes += std::abs(part.sizes[0]);
      if (group.file.empty()) group.file = GetPartFile(name);
      if (!GetPartFile(name).empty()) {
        Bits& file_rows =
            files_.try_emplace(GetPartFile(name), literals_.word_count()).first->second;
        std::ranges::transform(file_rows, present[i], file_rows.begin(), std::bit_or());
      }
      part.length = DivideByLength(sample_.lengths, present[i], part.sizes);
      part.is_derived = part.length == nullptr && IsDerived(part.sizes);
    }
  }

  bool IsDerived(std::vector<float> sizes) const {
    // Below this range in bytes, #ifdefs within one function are the more likely explanation.
    constexpr float kMinRange = 4000;
    const int64_t build_count = std::ssize(sizes);
    std::ranges::sort(sizes);
    if (build_count < literals_.row_count() && sizes.back() - sizes.front() < kMinRange)
      return false;
    return std::unique(sizes.begin(), sizes.end()) - sizes.begin() >
           std::max<int64_t>(4, build_count / 4);
  }

  // Sets `part.fit`. Gates model parts such as help text: one option enables it, and another
  // lengthens it for every feature.
  void FitPart(const Eigen::MatrixXd& by_kind, PartRows& part) const {
    constexpr size_t kMaxGates = 3;
    // A slope fitted to fewer builds is noise, which each feature of an edit would multiply.
    constexpr size_t kMinGatedBuilds = 6;
    const Bits& present = groups_[part.group].present;
    const Eigen::VectorXd sizes =
        Eigen::Map<const Eigen::VectorXf>(part.sizes.data(), std::ssize(part.sizes)).cast<double>();
    if (!part.is_derived || present == literals_.all_rows()) {
      part.fit = FitSizes(literals_, present, sizes, part.is_derived ? by_kind : Eigen::MatrixXd());
      return;
    }
    part.gates = {-1};
    for (int pass = 0; pass < 2; ++pass) {
      for (const auto& [literal, effect] : part.fit.by_literal | std::views::take(kMaxGates)) {
        if (CountCommonBits(literals_[literal], present) >= kMinGatedBuilds)
          part.gates.push_back(literal);
      }
      Eigen::MatrixXd totals(sizes.size(), part.gates.size());
      Eigen::Index next = 0;
      ForEachSetBit(present, [&](size_t row) {
        for (int i = 0; i < totals.cols(); ++i)
          totals(next, i) = part.gates[i] < 0 || TestBit(literals_[part.gates[i]].data(), row)
                                ? by_kind(static_cast<Eigen::Index>(row), by_kind.cols() - 1)
                                : 0;
        ++next;
      });
      part.fit = FitSizes(literals_, present, sizes, totals);
    }
  }

  static LiteralFormula AddConjunct(LiteralFormula formula, int literal) {
    if (literal >= 0 && !std::ranges::binary_search(formula.all_of, literal))
      formula.all_of.insert(std::ranges::lower_bound(formula.all_of, literal), literal);
    return formula;
  }

  // Returns a formula that holds where `group` is present and `literal` holds.
  LiteralFormula MakeGroupFormula(const PartGroup& group, int literal) const {
    return AddConjunct(
        IsSubset(literals_[literal], group.present) ? LiteralFormula() : group.presence[0].formula,
        literal);
  }

  // Calls `add_term(formula, amount)` for each term of `part`, which must not be derived.
  template <typename Callback>
  void ForEachTerm(const PartRows& part, Callback add_term) const {
    const PartGroup& group = groups_[part.group];
    const auto add_elements = [&](int step, double count) {
      for (const auto& [formula, probability] : group.presence)
        add_term(AddConjunct(formula, step), count * probability * part.fit.intercept);
      for (const auto& [literal, effect] : part.fit.by_literal)
        add_term(AddConjunct(MakeGroupFormula(group, literal), step), count * effect);
    };
    if (part.length == nullptr) {
      add_elements(-1, 1);
      return;
    }
    for (const auto& [step, count] : part.length->steps) add_elements(step, count);
  }

  void RecordParts(Costs& costs) const {
    for (size_t i = 0; i < parts_.size(); ++i) {
      const PartRows& part = parts_[i];
      if (part.group < 0) continue;
      proto::PartCosts::Part& stored_part = *costs.parts.add_parts();
      stored_part.set_name(HashText(ToText(sample_.parts.names[i])));
      if (part.is_derived) continue;
      ForEachTerm(part, [&](const LiteralFormula& formula, double amount) {
        stored_part.add_formulas(costs.InternFormula(formula));
        stored_part.add_amounts(static_cast<float>(amount));
      });
    }
  }

  void AddPerFeatureCosts(const PartRows& part, Costs& costs) const {
    for (const auto& [total, slope] : part.fit.by_total) {
      const LiteralFormula gate =
          AddConjunct(groups_[part.group].presence[0].formula, part.gates[total]);
      for (const PartGroup& group : groups_) {
        if (IsFeature(group))
          costs.terms[AddConjunct(gate, group.presence[0].formula.all_of[0])] += slope;
      }
    }
  }

  // Infers each group's presence formulas. The literals that its file requires are likely
  // conjuncts.
  void InferGroupPresence() {
    RunParallelLoop(static_cast<int>(groups_.size()), [&](int i) {
      PartGroup& group = groups_[i];
      PresenceQuery query = {
          group.present,
          {},
          std::clamp(static_cast<int>(std::min(group.bytes / kBytesPerSample, 1e3)), 1,
                     kMaxPresenceSamples),
          DeriveSeed(sample_.seed, i)};
      if (!group.file.empty() && files_.at(group.file) != group.present)
        query.likely_literals = InferPresence(literals_, {files_.at(group.file)})[0].formula.all_of;
      group.presence = InferPresence(literals_, query);
    });
  }

  // Returns a matrix with one row per build. Its columns are the bytes of each part kind, the part
  // count of each kind, and the number of single-literal groups, which approximates the feature
  // count.
  Eigen::MatrixXd ComputeTotalsByKind() const {
    Eigen::MatrixXd totals = Eigen::MatrixXd::Zero(literals_.row_count(), 2 * kMaxPartKinds + 1);
    for (int row = 0; row < literals_.row_count(); ++row) {
      for (const auto& [part, size] : sample_.parts.rows[sample_.rows[row]]) {
        if (parts_[part].is_derived) continue;
        totals(row, parts_[part].kind) += size;
        ++totals(row, kMaxPartKinds + parts_[part].kind);
      }
    }
    for (const PartGroup& group : groups_) {
      if (IsFeature(group))
        ForEachSetBit(group.present, [&](size_t row) {
          ++totals(static_cast<Eigen::Index>(row), totals.cols() - 1);
        });
    }
    return totals;
  }

  static bool IsFeature(const PartGroup& group) {
    return group.presence[0].formula.all_of.size() == 1 && group.presence[0].formula.any_of.empty();
  }

  // Sums the fits of all parts by formula. Each byte and each part is also charged the growth that
  // it causes in the derived parts.
  Costs AssembleCosts() const {
    std::vector<double> growth(2 * kMaxPartKinds + 1);
    for (const PartRows& part : parts_) {
      if (!part.gates.empty()) continue;
      for (const auto& [total, slope] : part.fit.by_total) growth[total] += slope;
    }
    Costs costs;
    std::vector<double> by_group(groups_.size());
    for (const PartRows& part : parts_) {
      if (part.group < 0) continue;
      const PartGroup& group = groups_[part.group];
      const double factor = part.is_derived ? 1 : 1 + growth[part.kind];
      const double overhead = part.is_derived ? 0 : growth[kMaxPartKinds + part.kind];
      if (part.length != nullptr) {
        by_group[part.group] += overhead;
        ForEachTerm(part, [&](const LiteralFormula& formula, double amount) {
          costs.terms[formula] += factor * amount;
        });
        continue;
      }
      by_group[part.group] += factor * part.fit.intercept + overhead;
      for (const auto& [literal, effect] : part.fit.by_literal)
        costs.terms[MakeGroupFormula(group, literal)] += factor * effect;
      if (!part.gates.empty()) AddPerFeatureCosts(part, costs);
    }
    for (size_t i = 0; i < groups_.size(); ++i) {
      for (const auto& [formula, probability] : groups_[i].presence)
        costs.terms[formula] +=
            probability * (by_group[i] + (IsFeature(groups_[i]) ? growth.back() : 0));
    }
    return costs;
  }

  const LiteralRows& literals_;
  const PartsSample& sample_;
  std::vector<PartRows> parts_;

  std::vector<PartGroup> groups_;
  absl::flat_hash_map<absl::string_view, Bits>
      files_;  // By file: the builds with any of its parts.
};

}  // namespace

std::vector<double> ComputePartTotals(const PartsSample& sample) {
  std::vector<double> totals(sample.rows.size());
  for (size_t row = 0; row < totals.size(); ++row) {
    for (const auto& [part, size] : sample.parts.rows[sample.rows[row]]) totals[row] += size;
  }
  return totals;
}

void CompleteCosts(const LiteralRows& literals, const PartsSample& sample, Costs& costs) {
  const std::vector<double> amounts = ComputeBytesByLiteral(literals, costs);
  PruneFormulas(literals, sample.max_tests, costs);
  FitResiduals(literals, ComputePartTotals(sample), amounts, costs);
  for (size_t i = 0; i < amounts.size(); ++i) {
    const int literal = literals.enabling()[i];
    const int minority_count = std::min(literals.count(literal), literals.count(literal ^ 1));
    costs.variances.resize(std::max<size_t>(costs.variances.size(), literals.option(literal) + 1));
    // An option that few builds distinguish from others may have been attributed their parts.
    costs.variances[literals.option(literal)] += amounts[i] * (1 + 4.0 / minority_count);
  }
}

Costs FitCostsFromParts(const LiteralRows& literals, const PartsSample& sample) {
  return PartCostLearner(literals, sample).LearnCosts();
}

}  // namespace espalier
