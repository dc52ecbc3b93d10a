// Groups of flags that several commands declare.

#ifndef ESPALIER_TRAINER_CLI_SHARED_FLAGS_H_
#define ESPALIER_TRAINER_CLI_SHARED_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "espalier/campaign_options.h"
#include "espalier/queries.h"
#include "trainer/cli/flags.h"

namespace espalier {

inline constexpr const char* kFileHelp =
    "A .config, autoconf.h, key=value, JSON, YAML, TOML or INI file; - is standard input";

// Replaces `numbers` with the comma-separated numbers of `list`. Returns false on a parse error.
bool ParseNumberList(const std::string& list, std::vector<double>& numbers);

// Adds MODEL, --profile and --limit.
void AddModelFlags(Flags& flags, api::ModelSource& model);
// Adds --ignore and --extrapolate.
void AddWaiverFlags(Flags& flags, Waivers& waivers);
void AddStampFlag(Flags& flags, std::optional<std::string>& stamp);

// Adds --absent-is-off and --at.
void AddSourceFlags(Flags& flags, api::ConfigurationSource& source);
void AddSectionFlag(Flags& flags, std::string& section);
// Adds the flags of `check` and `predict`.
void AddQueryFlags(Flags& flags, api::QueryRequest& request);

// Adds DATA and --config-column.
void AddDataFlags(Flags& flags, std::string& path, std::string& config_column);
void AddConfigColumnFlag(Flags& flags, std::string& column);
// Adds the flags that distinguish options from other columns.
void AddColumnRoleFlags(Flags& flags, std::string& space_path, ColumnRoles& roles);
void AddFailedValueFlag(Flags& flags, ColumnRoles& roles);

// Adds the flags of `measure` and `specialize`.
void AddCampaignFlags(Flags& flags, CampaignOptions& options);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_CLI_SHARED_FLAGS_H_
