// Temporary files for tests, and assertions on absl::StatusOr.

#ifndef ESPALIER_TESTS_SUPPORT_TEMPORARY_DIRECTORY_H_
#define ESPALIER_TESTS_SUPPORT_TEMPORARY_DIRECTORY_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "doctest/doctest.h"

namespace espalier {

// A temporary directory that the destructor removes recursively.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  std::string GetPath(const std::string& name) const { return path_ + "/" + name; }

  // Writes `contents` to the file `name`, and returns its path.
  std::string WriteFile(const std::string& name, const std::string& contents) const;

 private:
  std::string path_;
};

template <typename T>
T RequireValue(absl::StatusOr<T> result) {
  REQUIRE_MESSAGE(result.ok(), result.status().ToString());
  return *std::move(result);
}

template <typename T>
void CheckErrorMessage(const absl::StatusOr<T>& result, const std::string& expected_substring) {
  CHECK_MESSAGE(absl::StrContains(result.status().message(), expected_substring),
                result.status().ToString());
}

}  // namespace espalier

#endif  // ESPALIER_TESTS_SUPPORT_TEMPORARY_DIRECTORY_H_
