#include "trainer/space/counting/circuit.h"

#include <algorithm>
#include <bit>
#include <map>

namespace espalier {
namespace {

// Returns a uniform random integer in [0, `count`), by rejection sampling.
uint64_t SampleUniformInteger(uint64_t count, Random& random) {
  const uint64_t mask = ~uint64_t{0} >> std::countl_zero(count);
  while (true) {
    if (const uint64_t number = random.DrawBits() & mask; number < count) return number;
  }
}

// Returns true with probability `numerator` / `denominator`. Generates a uniform integer below
// `denominator` by rejection sampling, from the most significant limb down, and stops as soon as
// both comparisons are decided.
bool SampleBernoulli(const mpz_class& numerator, const mpz_class& denominator, Random& random) {
  const auto top_limb = static_cast<mp_size_t>(mpz_size(denominator.get_mpz_t())) - 1;
  const auto get_limb = [](const mpz_class& number, mp_size_t i) -> uint64_t {
    return mpz_getlimbn(number.get_mpz_t(), i);
  };
  while (true) {
    std::strong_ordering numerator_order = std::strong_ordering::equal;
    std::strong_ordering denominator_order = numerator_order;
    for (mp_size_t i = top_limb;
         i >= 0 && (std::is_eq(numerator_order) || std::is_eq(denominator_order)); --i) {
      const uint64_t digit =
          random.DrawBits() >>
          (i == top_limb ? std::countl_zero(get_limb(denominator, top_limb)) : 0);
      if (std::is_eq(numerator_order)) numerator_order = digit <=> get_limb(numerator, i);
      if (std::is_eq(denominator_order)) denominator_order = digit <=> get_limb(denominator, i);
    }
    if (std::is_lt(denominator_order)) return std::is_lt(numerator_order);
  }
}

void AssignLiterals(const Literals& literals, std::vector<uint8_t>& assignment) {
  for (const int literal : literals) assignment[std::abs(literal)] = literal > 0 ? 1 : 0;
}

}  // namespace

mpz_class Circuit::CountWideConfigurations() const {
  std::map<int, int64_t> widths;  // By literal.
  for (const SpaceOption& option : space_->options()) {
    for (int value = 0; option.is_wide && value < option.size(); ++value)
      widths[option.literal(value)] = option.GetIntervalWidth(value);
  }
  if (widths.empty()) return count();
  std::vector<std::optional<mpz_class>> decision_counts(decisions_.size());
  const auto count_solutions = [&](this const auto& self, const Branch& branch) -> mpz_class {
    mpz_class product = mpz_class(branch.count == 0 ? 0 : 1) << branch.free_variables.size();
    for (const int literal : branch.literals)
      product *= widths.contains(literal) ? widths[literal] : 1;
    for (const int component : branch.components) {
      if (!decision_counts[component])
        decision_counts[component] =
            self(decisions_[component].branches[0]) + self(decisions_[component].branches[1]);
      product *= *decision_counts[component];
    }
    return product;
  };
  return count_solutions(root_);
}

Point Circuit::SamplePoint(Random& random) const {
  Assignment assignment(space_->cnf.variable_count() + 1);
  SamplePoint(root_, random, assignment);
  return ToPoint(assignment);
}

Point Circuit::UnrankPoint(uint64_t rank) const {
  Assignment assignment(space_->cnf.variable_count() + 1);
  UnrankPoint(root_, rank, assignment);
  return ToPoint(assignment);
}

void Circuit::SamplePoint(const Branch& branch, Random& random, Assignment& assignment) const {
  AssignLiterals(branch.literals, assignment);
  uint64_t bits = 0;
  for (size_t i = 0; i < branch.free_variables.size(); ++i) {
    bits = i % 64 == 0 ? random.DrawBits() : bits >> 1;
    assignment[branch.free_variables[i]] = bits & 1;
  }
  for (const int component : branch.components) {
    const Decision& decision = decisions_[component];
    if (decision.count.fits_ulong_p()) {
      UnrankPoint(decision, SampleUniformInteger(decision.count.get_ui(), random), assignment);
    } else {
      const bool is_first = SampleBernoulli(decision.branches[0].count, decision.count, random);
      SamplePoint(decision.branches[is_first ? 0 : 1], random, assignment);
    }
  }
}

void Circuit::UnrankPoint(const Decision& decision, uint64_t rank, Assignment& assignment) const {
  const uint64_t first_count = decision.branches[0].count.get_ui();
  UnrankPoint(decision.branches[rank < first_count ? 0 : 1],
              rank < first_count ? rank : rank - first_count, assignment);
}

void Circuit::UnrankPoint(const Branch& branch, uint64_t rank, Assignment& assignment) const {
  AssignLiterals(branch.literals, assignment);
  for (const int variable : branch.free_variables) {
    assignment[variable] = rank & 1;
    rank >>= 1;
  }
  for (const int component : branch.components) {
    const uint64_t count = decisions_[component].count.get_ui();
    UnrankPoint(decisions_[component], rank % count, assignment);
    rank /= count;
  }
}

Point Circuit::ToPoint(const Assignment& assignment) const {
  return space_->MakePoint(
      [&](int literal) { return (assignment[std::abs(literal)] != 0) == (literal > 0); });
}

}  // namespace espalier
