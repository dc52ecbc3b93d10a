// Factories for absl::Status errors, and macros that propagate them.

#ifndef ESPALIER_BASE_STATUS_H_
#define ESPALIER_BASE_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"

namespace espalier {

// Creates errors with the code `kCode`: `return DataLossError("%s is truncated", path)`. A message
// should say what the user can do next.
template <absl::StatusCode kCode>
struct ErrorFactory {
  template <typename... Args>
  absl::Status operator()(const absl::FormatSpec<Args...>& format, const Args&... args) const {
    return {kCode, absl::StrFormat(format, args...)};
  }
};

// The input is malformed or ambiguous.
inline constexpr ErrorFactory<absl::StatusCode::kInvalidArgument> InvalidArgumentError;
// The input names a column, an option or a profile that does not exist.
inline constexpr ErrorFactory<absl::StatusCode::kNotFound> NotFoundError;
// The input exceeds a documented limit on size or effort.
inline constexpr ErrorFactory<absl::StatusCode::kResourceExhausted> ResourceExhaustedError;
// A file that Espalier wrote is corrupt.
inline constexpr ErrorFactory<absl::StatusCode::kDataLoss> DataLossError;
// The input has a newer format version, or uses a feature of its format that is not supported.
inline constexpr ErrorFactory<absl::StatusCode::kUnimplemented> UnimplementedError;
// The measurements are too few, or vary too little, for the request.
inline constexpr ErrorFactory<absl::StatusCode::kFailedPrecondition> FailedPreconditionError;
// Continuing would overwrite measurements, or mix them with incompatible ones.
inline constexpr ErrorFactory<absl::StatusCode::kAlreadyExists> AlreadyExistsError;
// A campaign ended early, and can be resumed.
inline constexpr ErrorFactory<absl::StatusCode::kAborted> AbortedError;

// Returns `status` with "`location`: " prepended to its message, unless it is OK.
inline absl::Status PrependLocation(absl::string_view location, const absl::Status& status) {
  return status.ok()
             ? status
             : absl::Status(status.code(), absl::StrFormat("%s: %s", location, status.message()));
}

}  // namespace espalier

#define RETURN_IF_ERROR(expression)                                   \
  do {                                                                \
    if (absl::Status error = (expression); !error.ok()) return error; \
  } while (false)

#define ESPALIER_JOIN_(a, b) a##b
#define ESPALIER_JOIN(a, b) ESPALIER_JOIN_(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ESPALIER_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                 \
  if (!result.ok()) return result.status();                   \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, expression) \
  ESPALIER_ASSIGN_OR_RETURN(ESPALIER_JOIN(result_, __LINE__), target, expression)

#endif  // ESPALIER_BASE_STATUS_H_
