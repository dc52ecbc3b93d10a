// The commands. Each function adds one: its help, its flags, which fill a request of the library,
// and the action that calls the library and prints the result.

#ifndef ESPALIER_TRAINER_CLI_COMMANDS_H_
#define ESPALIER_TRAINER_CLI_COMMANDS_H_

#include "trainer/cli/flags.h"

namespace espalier {

void AddTrainCommand(Flags& flags);
void AddCheckCommand(Flags& flags);
void AddPredictCommand(Flags& flags);
void AddFixCommand(Flags& flags);
void AddEvaluateCommand(Flags& flags);
void AddRulesCommand(Flags& flags);
void AddCompileCommand(Flags& flags);
void AddPackCommand(Flags& flags);
void AddCountCommand(Flags& flags);
void AddSampleCommand(Flags& flags);
void AddMeasureCommand(Flags& flags);
void AddMeasureTaskCommand(Flags& flags);
void AddSpecializeCommand(Flags& flags);
void AddReportCommand(Flags& flags);
void AddInfluenceCommand(Flags& flags);
void AddStudyCommand(Flags& flags);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_CLI_COMMANDS_H_
