#include "trainer/space/formats/space_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status.h"
#include "base/xml.h"
#include "trainer/space/formats/readers.h"
#include "trainer/space/solving/constraint_conflict.h"

namespace espalier {
namespace {

absl::Status ReadXmlSpace(absl::string_view text, Space& space) {
  XmlFile file;
  RETURN_IF_ERROR(file.ParseText(text, space.path));
  const absl::string_view root = file.root().name();
  if (root == "vm") return ReadConquerorSpace(file, space);
  if (root == "featureModel" || root == "extendedFeatureModel")
    return ReadFeatureIdeSpace(file, space);
  if (root == "feature_model")
    return UnimplementedError(
        "%s is an SXFM (S.P.L.O.T.) model, which Espalier does not read; FeatureIDE converts it to "
        "UVL",
        space.path);
  return InvalidArgumentError(
      "%s is XML, but not a space of FeatureIDE (<featureModel>) or SPL Conqueror (<vm>)",
      space.path);
}

absl::Status ReadAnyFormat(absl::string_view text, Space& space) {
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line[0] == '#') continue;
    if (line[0] == '<') return ReadXmlSpace(text, space);
    if (line[0] == '/') return ReadUvlSpace(text, space);
    const absl::string_view keyword = line.substr(0, line.find_first_of(" \t:{/"));
    if (keyword == "p" || (line[0] == 'c' && (line.size() == 1 || !absl::ascii_isalnum(line[1]))))
      return ReadDimacsSpace(text, space);
    if (keyword == "features" || keyword == "namespace" || keyword == "imports" ||
        keyword == "include")
      return ReadUvlSpace(text, space);
    if (keyword == "option" || keyword == "constraint" || absl::EndsWith(space.path, ".txtpb"))
      return ReadNativeSpace(text, space);
    break;
  }
  return InvalidArgumentError(
      "%s is not a space: expected a text proto (`option { name: ... }`), DIMACS, UVL, or the XML "
      "of FeatureIDE or SPL Conqueror",
      space.path);
}

}  // namespace

absl::StatusOr<Space> ParseSpace(absl::string_view text, const std::string& path,
                                 const RequiredValues& required_values) {
  if (absl::StrContains(text, '\0')) return MakeEncodingError(path, 1);
  // With CR line endings, a comment would extend to the end of the file.
  if (absl::StrContains(text, '\r') && !absl::StrContains(text, '\n'))
    return InvalidArgumentError("%s: lines end with CR alone; save the file with LF or CRLF", path);
  Space space;
  space.path = path;
  space.required_values = required_values;
  RETURN_IF_ERROR(ReadAnyFormat(StripByteOrderMark(text), space));
  if (space.options().empty()) return InvalidArgumentError("%s has no options", path);
  if (space.cnf.overflowed())
    return ResourceExhaustedError("%s needs more than the limit of %d variables", path,
                                  Cnf::kMaxVariables);
  return space;
}

absl::StatusOr<Space> ReadSpace(const std::string& path, const RequiredValues& required_values) {
  ASSIGN_OR_RETURN(const std::string text, ReadText(path, kMaxSpaceBytes));
  ASSIGN_OR_RETURN(Space space, ParseSpace(text, path, required_values));
  if (const std::string conflict = ExplainConstraintConflict(space, {}); !conflict.empty()) {
    return InvalidArgumentError("%s has no valid configuration, as these constraints conflict:%s",
                                path, conflict);
  }
  return space;
}

}  // namespace espalier
