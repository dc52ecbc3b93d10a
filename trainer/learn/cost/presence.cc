#include "trainer/learn/cost/presence.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "base/random.h"

namespace espalier {
namespace {

constexpr size_t kMaxConjuncts = 4;
// Pairs are searched among this many of the rarest literals that the part implies.
constexpr size_t kMaxPairedLiterals = 40;
// Description lengths in nats. Negations cost extra, since code rarely requires an option to be
// off.
constexpr double kNegationNats = 3;
constexpr double kLikelyLiteralNats = 1;
// Builds are deterministic, so modeling presence as random is heavily penalized.
constexpr double kRandomModelNats = 10;
constexpr int kSweepsPerSample = 3;

Bits IntersectRows(Bits rows, std::span<const uint64_t> other) {
  std::ranges::transform(rows, other, rows.begin(), std::bit_and());
  return rows;
}

int CountRows(const Bits& rows) { return static_cast<int>(CountBits(rows)); }

// Minimum description length (MDL) search. It first tries conjunctions of one or two literals that
// match the builds exactly. It then grows a conjunction greedily, and at each length explains the
// builds that satisfy it as always present, randomly present, or present with any of a set of users
// (enabling literals found by greedy set cover). Alternative user sets are drawn by Gibbs sampling.
class PresenceSolver {
 public:
  PresenceSolver(const LiteralRows& literals, const PresenceQuery& query)
      : literals_(literals),
        query_(query),
        present_(query.present),
        present_count_(CountRows(present_)),
        literal_nats_(std::log(1.0 + static_cast<double>(literals.enabling().size()))),
        implied_(literals.FindImpliedLiterals(present_)) {}

  std::vector<Presence> FindFormulas() && {
    TryExactFormulas();
    // True if no formula with more literals could have a shorter description.
    const bool is_optimal = query_.likely_literals.empty() &&
                            min_nats_ <= std::min(kRandomModelNats, 2 * (literal_nats_ - 1));
    std::vector<int> conjuncts;
    for (Bits matching_rows = literals_.all_rows();
         !is_optimal && conjuncts.size() <= kMaxConjuncts;) {
      TryConjunction(conjuncts, matching_rows);
      // Precompute the lengths; a projection in min_element would evaluate them repeatedly.
      std::vector<double> lengths;
      lengths.reserve(implied_.size());
      for (const int literal : implied_)
        lengths.push_back(static_cast<double>(CountCommonBits(matching_rows, literals_[literal])) +
                          GetDescriptionLength(literal));
      const auto next = implied_.begin() + (std::ranges::min_element(lengths) - lengths.begin());
      if (next == implied_.end() || IsSubset(matching_rows, literals_[*next])) break;
      conjuncts.push_back(*next);
      matching_rows = IntersectRows(matching_rows, literals_[*next]);
    }
    if (!users_.empty()) SampleUsers();
    for (Presence& presence : best_) std::ranges::sort(presence.formula.all_of);
    return std::move(best_);
  }

 private:
  bool IsLikely(int literal) const {
    return std::ranges::contains(query_.likely_literals, literal);
  }

  double GetDescriptionLength(int literal) const {
    if (IsLikely(literal)) return kLikelyLiteralNats;
    return literal_nats_ + (literals_.IsEnabling(literal) ? 0 : kNegationNats);
  }

  // Sets `best_` to the exactly matching formulas of one or two literals, weighted by probability.
  void TryExactFormulas() {
    std::vector<Presence> exact_formulas;
    for (const int literal : implied_) {
      if (literals_.count(literal) == present_count_)
        exact_formulas.push_back({{{literal}}, std::exp(-GetDescriptionLength(literal))});
    }
    if (exact_formulas.empty() || !query_.likely_literals.empty()) {
      std::ranges::stable_sort(implied_, {}, [&](int literal) {
        return std::pair(!IsLikely(literal), literals_.count(literal));
      });
    }
    for (size_t a = 0,
                end = exact_formulas.empty() ? std::min(implied_.size(), kMaxPairedLiterals) : 0;
         a < end; ++a) {
      for (size_t b = 0; b < a; ++b) {
        if (std::cmp_equal(CountCommonBits(literals_[implied_[a]], literals_[implied_[b]]),
                           present_count_))
          exact_formulas.push_back(
              {{{implied_[a], implied_[b]}},
               std::exp(-GetDescriptionLength(implied_[a]) - GetDescriptionLength(implied_[b]))});
      }
    }
    if (exact_formulas.empty()) return;
    std::ranges::stable_sort(exact_formulas, std::greater(), &Presence::probability);
    std::erase_if(exact_formulas,
                  [min_probability = exact_formulas[0].probability / 10](const Presence& presence) {
                    return presence.probability < min_probability;
                  });
    exact_formulas.resize(std::min<size_t>(exact_formulas.size(), query_.max_samples + 1));
    double total = 0;
    for (const Presence& presence : exact_formulas) total += presence.probability;
    for (Presence& presence : exact_formulas) presence.probability /= total;
    best_ = std::move(exact_formulas);
    min_nats_ = -std::log(total);
  }

  // Tries to explain presence among `matching_rows`, which satisfy `conjuncts`, as constant,
  // random, or a disjunction of users.
  void TryConjunction(const std::vector<int>& conjuncts, const Bits& matching_rows) {
    double nats = 0;
    for (const int literal : conjuncts) nats += GetDescriptionLength(literal);
    const double row_count = CountRows(matching_rows);
    const double present_fraction = present_count_ / row_count;
    const double random_nats =
        present_fraction == 1
            ? 0
            : kRandomModelNats - 2 * row_count *
                                     (present_fraction * std::log(present_fraction) +
                                      (1 - present_fraction) * std::log1p(-present_fraction));
    if (nats + random_nats < min_nats_) {
      min_nats_ = nats + random_nats;
      best_ = {{{conjuncts}, present_fraction}};
      users_.clear();
    }
    if (present_fraction == 1 || nats + 2 * (literal_nats_ - 1) >= min_nats_) return;
    std::vector<int> candidates = FindCandidates(matching_rows);
    std::vector<int> users = FindGreedyCover(candidates);
    // The order of the users is irrelevant, which saves about one nat each.
    nats += static_cast<double>(users.size()) * (literal_nats_ - 1);
    if (users.size() < 2 || nats >= min_nats_) return;
    min_nats_ = nats;
    best_ = {{{conjuncts}}};
    users_ = std::move(users);
    candidates_ = std::move(candidates);
  }

  // Returns the enabling literals that co-occur with the part and imply it within `matching_rows`.
  std::vector<int> FindCandidates(const Bits& matching_rows) const {
    std::vector<int> candidates =
        literals_.FindAbsentEnablingLiterals(SubtractRows(matching_rows, present_));
    std::erase_if(candidates,
                  [&](int literal) { return CountCommonBits(literals_[literal], present_) == 0; });
    return candidates;
  }

  // Returns a greedy set cover of `present_`, or an empty vector if `candidates` cannot cover it.
  std::vector<int> FindGreedyCover(const std::vector<int>& candidates) const {
    std::vector<int> users;
    for (Bits uncovered = present_; CountRows(uncovered) > 0;) {
      int best = -1;
      size_t max_count = 0;
      for (const int literal : candidates) {
        if (const size_t count = CountCommonBits(uncovered, literals_[literal]);
            count > max_count) {
          best = literal;
          max_count = count;
        }
      }
      if (best < 0) return {};
      users.push_back(best);
      uncovered = IntersectRows(uncovered, literals_[best ^ 1]);
    }
    return users;
  }

  double ComputeUserProbability() const {
    return (static_cast<double>(users_.size()) + 0.5) /
           static_cast<double>(literals_.enabling().size());
  }

  // Gibbs sampling over the subsets of `candidates_` that cover `present_`. The probability of
  // adding a user grows with the number of users.
  void SampleUsers() {
    Random random(query_.seed);
    const std::vector<int> conjuncts = best_[0].formula.all_of;
    best_.clear();
    for (int sweep = 1; std::ssize(best_) < query_.max_samples; ++sweep) {
      random.ShuffleItems(candidates_);
      double user_probability = ComputeUserProbability();
      for (const int literal : candidates_) {
        const double draw = random.DrawUniform();
        if (draw >= user_probability && !std::ranges::contains(users_, literal)) continue;
        const bool was_user = std::erase(users_, literal) > 0;
        if (draw < ComputeUserProbability() ||
            (was_user && (users_.empty() ||
                          !IsSubset(present_, LiteralFormula{{}, users_}.ComputeRows(literals_)))))
          users_.push_back(literal);
        user_probability = ComputeUserProbability();
      }
      if (sweep % kSweepsPerSample != 0) continue;
      std::ranges::sort(users_);
      best_.push_back({{conjuncts, users_}, 1.0 / query_.max_samples});
    }
  }

  const LiteralRows& literals_;
  const PresenceQuery& query_;
  const Bits& present_;
  int present_count_;
  double literal_nats_;  // Description length of one literal.
  // The literals that the part implies. Where order matters: likely ones first, then the rarest.
  std::vector<int> implied_;
  std::vector<Presence> best_;
  double min_nats_ = INFINITY;
  // Set only if the best formula has a disjunction.
  std::vector<int> users_;
  std::vector<int> candidates_;
};

}  // namespace

std::vector<Presence> InferPresence(const LiteralRows& literals, const PresenceQuery& query) {
  return PresenceSolver(literals, query).FindFormulas();
}

}  // namespace espalier
