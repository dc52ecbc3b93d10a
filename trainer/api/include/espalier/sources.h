// Describes the models and configurations that commands read from files.

#ifndef ESPALIER_SOURCES_H_
#define ESPALIER_SOURCES_H_

#include <memory>
#include <string>
#include <vector>

#include "espalier/library.h"

namespace espalier::api {

// A model file, and the arguments with which Select is applied to it.
struct ModelSource {
  std::string path = {};
  std::string profile = {};
  std::vector<std::string> limits = {};
};

// kVerdicts requires a budget, from the file or from `limits`.
enum class ModelUse { kVerdicts, kAny };

absl::StatusOr<std::shared_ptr<Model>> LoadSelectedModel(const ModelSource& source,
                                                         ModelUse use = ModelUse::kVerdicts);

// A configuration file, and the arguments with which LoadConfiguration reads it.
struct ConfigurationSource {
  std::string path = {};  // "-" is standard input.
  std::string section = {};
  bool absent_is_off = false;
};

}  // namespace espalier::api

#endif  // ESPALIER_SOURCES_H_
