// A box is a range of keys for each option of a model. BoundedBox bounds the tallies over a box.

#ifndef ESPALIER_TRAINER_INFERENCE_RANGES_BOX_H_
#define ESPALIER_TRAINER_INFERENCE_RANGES_BOX_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "model/model.h"

namespace espalier {

// The keys in [`low`, `high`] or, for a categorical option, the keys in `categories`.
struct KeyRange {
  bool OverlapsInterval(const KeyInterval& interval) const;
  bool IsWithin(const KeyInterval& interval) const;
  bool is_empty() const { return low > high; }
  // Returns the subrange in which `test` has the outcome `yes`. It may be empty.
  KeyRange RestrictToOutcome(const Test& test, bool yes) const;

  int64_t low = 0;
  int64_t high = 0;
  std::vector<int> categories = {};  // Ascending.
};

using Box = std::vector<KeyRange>;  // Indexed by option.

// A box with a lower and an upper bound on each tally, computed by interval arithmetic. SetRange
// re-evaluates only the terms that test its option. `model` must outlive it.
class BoundedBox {
 public:
  using Bounds = std::pair<int64_t, int64_t>;  // The minimum and the maximum.

  BoundedBox(const Model& model, Box box);

  const KeyRange& operator[](int option) const { return box_[option]; }
  Bounds tally_bounds(int tally) const { return tally_bounds_[tally]; }

  // Sets the range of `option` and updates the bounds. `range` must not be empty.
  void SetRange(int option, KeyRange range);

 private:
  // Terms that are bounded together: one compound term, or all of a tally's single-test terms on
  // one option.
  struct TermGroup {
    int tally = 0;
    std::vector<const Term*> terms;
    Bounds bounds = {};
  };

  Bounds ComputeBounds(const Term& formula) const;
  Bounds ComputeBounds(const std::vector<const Term*>& terms) const;
  void UpdateBounds(TermGroup& group);

  Box box_;
  std::vector<TermGroup> groups_;
  std::vector<std::vector<int>> groups_by_option_;  // Indexed by option.
  std::vector<Bounds> tally_bounds_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_RANGES_BOX_H_
