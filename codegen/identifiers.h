// Converts user-supplied text to identifiers and string literals. No other path puts such text into
// generated code.

#ifndef ESPALIER_CODEGEN_IDENTIFIERS_H_
#define ESPALIER_CODEGEN_IDENTIFIERS_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace espalier {

// Converts `CONFIG_NET_IPV6` to `net_ipv6`, and `linux` to `linux_`. The result is never a keyword,
// a reserved name or a macro of a common platform.
std::string ToSnakeCase(absl::string_view name);

// Converts `very-fast` to `VeryFast`. The result may be empty or start with a digit, so it needs a
// prefix.
std::string ToCamelCase(absl::string_view name);

bool IsIdentifier(absl::string_view text);

// Returns `file_stem` in snake case, with a suffix if that is a function of the C library.
std::string DeriveNamespace(absl::string_view file_stem);

// Fails unless `name` is one or more unreserved identifiers, separated by `::`.
absl::Status ValidateNamespace(absl::string_view name);

// Returns a string literal of printable ASCII that displays `text`. It is also safe at the end of a
// `//` comment.
std::string ToDisplayLiteral(absl::string_view text);

// Returns a string literal whose value is exactly `text`.
std::string ToExactLiteral(absl::string_view text);

// A set of distinct identifiers.
class NameScope {
 public:
  // Reserves and returns `requested`, with a numeric suffix if it is already reserved.
  std::string ReserveName(const std::string& requested);

 private:
  std::set<std::string> names_;
};

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_IDENTIFIERS_H_
