// Reads one configuration, as a list of settings, from a file in any supported format.

#ifndef ESPALIER_TRAINER_INPUT_CONFIGURATIONS_CONFIGURATION_H_
#define ESPALIER_TRAINER_INPUT_CONFIGURATIONS_CONFIGURATION_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "espalier/configuration.h"

namespace espalier {

inline constexpr size_t kMaxConfigBytes = size_t{16} << 20;

struct Configuration {
  // Readable bytes after each of `texts`, so that a Cell can read a short value with one load.
  static constexpr size_t kPadding = 8;

  std::vector<Setting> settings;  // If a name repeats, the last setting wins.
  Extent extent = Extent::kSettings;
  // The buffers that `settings` point into. All values from a file are in `texts[0]`.
  std::vector<std::shared_ptr<const std::string>> texts = {};
};

// Reads a .config, defconfig, autoconf.h, `key=value`, JSON, YAML, TOML or INI file, optionally
// gzipped. If `section` is not empty, returns only that section's settings, with the section prefix
// removed from their names.
absl::StatusOr<Configuration> ReadConfiguration(const std::string& path,
                                                const std::string& section = "");
// Like ReadConfiguration, but parses `text`. `path` selects the syntax and appears in errors.
absl::StatusOr<Configuration> ParseConfiguration(const std::string& text, const std::string& path,
                                                 const std::string& section = "");

// Returns the contents of `path`, or of standard input if `path` is "-".
absl::StatusOr<std::string> ReadConfigurationText(const std::string& path);

// Appends a setting to `configuration`, which copies `name` and `value`.
void AddSetting(absl::string_view name, absl::string_view value, Form form,
                Configuration& configuration);

// Parses `text` as `NAME=VALUE` and appends the setting to `configuration`.
absl::Status ParseSetting(const std::string& text, Configuration& configuration);

// Returns the value of `setting` with escape sequences decoded.
std::string GetUnescapedValue(const Setting& setting);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_CONFIGURATIONS_CONFIGURATION_H_
