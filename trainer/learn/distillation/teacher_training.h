// Trains the teachers of a tree over options, each on a different transform of the targets.

#ifndef ESPALIER_TRAINER_LEARN_DISTILLATION_TEACHER_TRAINING_H_
#define ESPALIER_TRAINER_LEARN_DISTILLATION_TEACHER_TRAINING_H_

#include <vector>

#include "trainer/learn/distillation/teacher.h"
#include "trainer/learn/problem.h"

namespace espalier {

// Returns the teachers with their predictions for every row of `data`, which holds the problem's
// rows followed by any others. If `variances` is not null, it receives the variances of the
// Gaussian process on the untransformed metric, if that process is trained.
std::vector<Teacher> TrainTeachers(const Problem& problem, const EncodedData& data,
                                   Predictions* variances = nullptr);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_DISTILLATION_TEACHER_TRAINING_H_
