// A space compiled into a decision-DNNF circuit, which supports exact counting and exactly uniform
// sampling of its valid configurations.

#ifndef ESPALIER_TRAINER_SPACE_COUNTING_CIRCUIT_H_
#define ESPALIER_TRAINER_SPACE_COUNTING_CIRCUIT_H_

#include <gmpxx.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/random.h"
#include "trainer/space/space.h"

namespace espalier {

class Circuit {
 public:
  // An AND node: fixed `literals`, unconstrained `free_variables`, and `components` that share no
  // variables. `count` is its number of solutions.
  struct Branch {
    mpz_class count = 0;
    Literals literals = {};
    Literals free_variables = {};
    std::vector<int> components = {};  // Indices of decisions.
  };
  // An OR node, with one branch for each value of a variable.
  struct Decision {
    mpz_class count;
    std::array<Branch, 2> branches;
  };

  // `space` must outlive the circuit.
  Circuit(const Space& space, Branch root, std::vector<Decision> decisions)
      : space_(&space), root_(std::move(root)), decisions_(std::move(decisions)) {}

  const mpz_class& count() const { return root_.count; }
  const Space& space() const { return *space_; }

  // Like count(), but counts every integer in the interval that a wide option's value represents.
  mpz_class CountWideConfigurations() const;

  // Returns a uniformly random valid configuration. Requires count() > 0.
  Point SamplePoint(Random& random) const;

  // Maps [0, count()) one-to-one to the valid configurations. Requires that count() fit in 64 bits.
  Point UnrankPoint(uint64_t rank) const;

 private:
  using Assignment = std::vector<uint8_t>;  // Indexed by variable.

  void SamplePoint(const Branch& branch, Random& random, Assignment& assignment) const;
  void UnrankPoint(const Branch& branch, uint64_t rank, Assignment& assignment) const;
  void UnrankPoint(const Decision& decision, uint64_t rank, Assignment& assignment) const;
  Point ToPoint(const Assignment& assignment) const;

  const Space* space_;
  Branch root_;
  std::vector<Decision> decisions_;
};

// The default work limit, approximately in literal visits. It corresponds to about ten seconds.
inline constexpr int64_t kCompileWorkLimit = 3'000'000'000;

// Compiles `space`. Returns nullopt if that exceeds `work_limit`, about 2 GiB of memory, or the
// recursion limit.
std::optional<Circuit> CompileCircuit(const Space& space, int64_t work_limit = kCompileWorkLimit);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_COUNTING_CIRCUIT_H_
