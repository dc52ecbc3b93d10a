#include "codegen/identifiers.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/parameter.h"
#include "base/status.h"
#include "model/model.h"

namespace espalier {
namespace {

// Keywords; then lower-case macros without arguments that compilers, C
// libraries and <windows.h> define; then names that generated code relies on.
constexpr absl::string_view kReservedNames =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch"
    " char char16_t char32_t char8_t class co_await co_return co_yield compl"
    " concept const const_cast consteval constexpr constinit continue"
    " contract_assert decltype default delete do double dynamic_cast else enum"
    " explicit export extern false float for friend goto if inline int long"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq"
    " private protected public register reinterpret_cast requires restrict"
    " return short signed sizeof static static_assert static_cast struct switch"
    " template this thread_local throw true try typedef typeid typename typeof"
    " union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " basename cdecl complex d_fileno environ errno far h_addr h_errno hyper"
    " i386 imaginary interface linux math_errhandling mc68000 mips near"
    " noreturn pascal pixel powerpc s6_addr s_addr sa_handler sa_sigaction"
    " sched_priority si_addr si_band si_fd si_int si_pid si_ptr si_status"
    " si_uid si_value small sparc st_atime st_ctime st_mtime stderr stdin"
    " stdout sun unix vax vector"
    " absent detail std ";

bool IsReserved(absl::string_view token) {
  return absl::StrContains(kReservedNames, absl::StrCat(" ", token, " "));
}

// Returns the lowercase alphanumeric runs of `name`, without its Kconfig prefix.
std::vector<std::string> SplitTokens(absl::string_view name) {
  std::string spaced(ToView(StripKconfigPrefix(ToText(name))));
  std::ranges::replace_if(spaced, [](char c) { return !absl::ascii_isalnum(c); }, ' ');
  return absl::StrSplit(absl::AsciiStrToLower(spaced), ' ', absl::SkipEmpty());
}

}  // namespace

std::string ToSnakeCase(absl::string_view name) {
  const std::string joined = absl::StrJoin(SplitTokens(name), "_");
  if (joined.empty() || absl::ascii_isdigit(joined[0])) return "x" + joined;
  return IsReserved(joined) ? joined + "_" : joined;
}

std::string ToCamelCase(absl::string_view name) {
  std::string joined;
  for (std::string& token : SplitTokens(name)) {
    token[0] = absl::ascii_toupper(token[0]);
    // The separator distinguishes `1.5` from `15`.
    if (!joined.empty() && absl::ascii_isdigit(joined.back()) && absl::ascii_isdigit(token[0])) {
      joined += '_';
    }
    joined += token;
  }
  return joined;
}

bool IsIdentifier(absl::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

std::string DeriveNamespace(absl::string_view file_stem) {
  constexpr absl::string_view kLibraryFunctions =
      " access clock exit exp free index link log main open pow random read"
      " select signal stat system time times wait write y0 y1 ";
  const std::string name = ToSnakeCase(file_stem);
  return absl::StrContains(kLibraryFunctions, absl::StrCat(" ", name, " ")) ? name + "_budget"
                                                                            : name;
}

absl::Status ValidateNamespace(absl::string_view name) {
  for (const absl::string_view part : absl::StrSplit(name, "::")) {
    if (!IsIdentifier(part) || IsReserved(part)) {
      return InvalidArgumentError(
          "'%s' cannot be a C++ namespace; give %s a name such as 'budget' or 'acme::budget'", name,
          FormatParameter("namespace"));
    }
  }
  return absl::OkStatus();
}

// A static_assert's message may not contain numeric escapes, so their backslashes are escaped too.
// `?` is escaped because two of them could start a trigraph.
std::string ToDisplayLiteral(absl::string_view text) {
  std::string printable;
  for (const char c : text) {
    printable += absl::ascii_isprint(c) ? std::string(1, c) : absl::CHexEscape(std::string(1, c));
  }
  return absl::StrCat(
      "\"", absl::StrReplaceAll(printable, {{"\\", "\\\\"}, {"\"", "\\\""}, {"?", "\\?"}}), "\"");
}

std::string ToExactLiteral(absl::string_view text) {
  return absl::StrCat("\"", absl::StrReplaceAll(absl::CEscape(text), {{"?", "\\?"}}), "\"");
}

std::string NameScope::ReserveName(const std::string& requested) {
  std::string name = requested;
  for (size_t suffix = 2; !names_.insert(name).second;) {
    name = absl::StrCat(requested, absl::EndsWith(requested, "_") ? "" : "_", suffix);
    // After suffix 9, skip to the count of names, so that many collisions take linear time.
    suffix = suffix < 9 ? suffix + 1 : std::max(suffix + 1, names_.size());
  }
  return name;
}

}  // namespace espalier
