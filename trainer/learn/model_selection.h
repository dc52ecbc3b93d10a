// Selects the best candidate, and estimates its accuracy without selection bias.
//
// Each candidate's out-of-fold scores are calibrated and given a cost-weighted Brier loss per block
// of rows. Bootstrap bias-corrected cross-validation (BBC-CV) then resamples the blocks, selects a
// winner in each resample, and evaluates it on the out-of-bag blocks.

#ifndef ESPALIER_TRAINER_LEARN_MODEL_SELECTION_H_
#define ESPALIER_TRAINER_LEARN_MODEL_SELECTION_H_

#include <vector>

#include "trainer/inference/confusion.h"
#include "trainer/learn/candidate.h"
#include "trainer/learn/problem.h"

namespace espalier {

struct Selection {
  size_t winner = 0;
  Calibration calibration;
  // Out-of-fold verdicts, corrected for selection bias (Tsamardinos et al., "Bootstrapping the
  // out-of-sample predictions", 2018). Excludes actively selected rows.
  ConfusionMatrix confusion = {};
  // True if the selected model is significantly better than a constant prediction.
  bool beats_baseline = false;
  ConfusionMatrix confusion_with_active_rows = {};  // Empty if no row was actively selected.
};

// Selects among `candidates`, which must include undistilled trees. `problem` must have folds. If
// `requested` is kDistilled, those trees cannot win, but still count toward `beats_baseline`.
Selection SelectModel(const Problem& problem, const std::vector<Candidate>& candidates,
                      Strategy requested);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_MODEL_SELECTION_H_
