#include "trainer/measure/process/directory_copy.h"

#include <string>
#include <system_error>

#include "base/files.h"
#include "base/status.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

bool IsInDirectory(const fs::path& path, const fs::path& directory) {
  return IsWithinWorkingDirectory(path.lexically_relative(directory));
}

// Returns `path` with all symbolic links resolved. The result need not exist.
fs::path ResolveLinks(fs::path path) {
  constexpr int kMaxLinkCount = 40;  // The kernel's limit; ends a cycle of links.
  std::error_code ignored;
  for (int i = 0; i < kMaxLinkCount && fs::is_symlink(path, ignored); ++i)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  const fs::path resolved = fs::weakly_canonical(path, ignored);
  return resolved.empty() ? path : resolved;
}

// Returns the target for the copy of the symbolic link `original`, when the directory `source` is
// copied to `destination`.
fs::path MapLinkTarget(const fs::path& original, const fs::path& source,
                       const fs::path& destination) {
  fs::path text = fs::read_symlink(original);
  fs::path target = (original.parent_path() / text).lexically_normal();
  if (!IsInDirectory(target, source)) {
    target = ResolveLinks(original);
  } else if (text.is_relative() &&
             IsWithinWorkingDirectory(original.parent_path().lexically_relative(source) / text)) {
    return text;
  }
  return IsInDirectory(target, source) ? destination / target.lexically_relative(source)
                                       : original.parent_path() / text;
}

void RetargetLinks(const fs::path& source, const fs::path& destination) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(destination)) {
    if (!entry.is_symlink()) continue;
    const fs::path target =
        MapLinkTarget(source / entry.path().lexically_relative(destination), source, destination);
    if (target == fs::read_symlink(entry)) continue;
    fs::remove(entry);
    fs::create_symlink(target, entry);
  }
}

}  // namespace

absl::Status CopyTree(const fs::path& source, const fs::path& destination, Launcher& launcher) {
  proto::Invocation invocation;
  for (const char* argument : {"cp", "-a", source.c_str(), destination.c_str()})
    invocation.add_argv(argument);
  ASSIGN_OR_RETURN(const CommandResult run, launcher.RunCommand(invocation));
  if (run.exit.status() != proto::Measurement::OK)
    return AbortedError("cannot copy %s to %s; set TMPDIR to use another location. %s",
                        source.string(), destination.string(), FormatOutputTail(run));
  try {
    if (fs::is_directory(source)) RetargetLinks(fs::canonical(source), destination);
  } catch (const fs::filesystem_error& error) {
    return AbortedError("cannot retarget the symbolic links in the copy of %s: %s", source.string(),
                        error.what());
  }
  return absl::OkStatus();
}

absl::Status DetachPath(const fs::path& root, const fs::path& path, Launcher& launcher) {
  if (root.empty() || !IsInDirectory(path, root)) return absl::OkStatus();
  std::error_code ignored;
  fs::path prefix = root;
  for (const fs::path& component : path.lexically_relative(root)) {
    prefix /= component;
    const fs::path target = ResolveLinks(prefix);
    if (IsInDirectory(target, ResolveLinks(root))) continue;
    if (!fs::is_symlink(prefix, ignored) || !fs::remove(prefix, ignored))
      return InvalidArgumentError("%s leads to %s, outside the job's copy of the working directory",
                                  path.string(), target.string());
    if (fs::exists(target, ignored)) {
      RETURN_IF_ERROR(CopyTree(target, prefix, launcher));
    } else if (prefix != path) {
      fs::create_directory(prefix, ignored);
    }
  }
  return absl::OkStatus();
}

}  // namespace espalier
