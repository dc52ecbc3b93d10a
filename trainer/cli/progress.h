// Displays the notes and the progress of a job on standard error.

#ifndef ESPALIER_TRAINER_CLI_PROGRESS_H_
#define ESPALIER_TRAINER_CLI_PROGRESS_H_

#include "espalier/observer.h"

namespace espalier {

// Returns an observer that prints notes, and displays a status line until its last copy is
// destroyed. Pass it as a temporary, so that the line is erased before the result is printed. It
// starts no thread until the job first reports progress, so the job can fork before that.
Observer MakeProgressObserver();

}  // namespace espalier

#endif  // ESPALIER_TRAINER_CLI_PROGRESS_H_
