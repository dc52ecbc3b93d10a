#include "trainer/input/parts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/text.h"
#include "model/quantity.h"
#include "trainer/input/binaries/elf_parts.h"
#include "trainer/input/tables/table_file.h"

namespace espalier {
namespace {

struct PartListing {
  PartList parts;
  std::string imprecision = {};
};

double SumPartSizes(const PartListing& listing) {
  return std::ranges::fold_left(std::views::values(listing.parts), 0.0, std::plus());
}

absl::StatusOr<PartListing> ReadElfListing(const std::string& path, Memory memory) {
  ASSIGN_OR_RETURN(ElfParts elf, ReadElfParts(path, memory));
  PartListing listing = {{}, DescribeImprecision(elf)};
  for (Part& part : elf.parts) listing.parts.emplace_back(std::move(part.name), part.size);
  return listing;
}

// For an ELF file, returns the flash or the RAM parts, whichever sum is closer to `total`.
absl::StatusOr<PartListing> ReadPartListing(const PartsFile& file, double total) {
  if (file.path.empty() || std::isnan(total)) return PartListing();
  if (file.parts) return PartListing{*file.parts};
  if (IsElf(file.path)) {
    ASSIGN_OR_RETURN(PartListing flash, ReadElfListing(file.path, Memory::kFlash));
    ASSIGN_OR_RETURN(PartListing ram, ReadElfListing(file.path, Memory::kRam));
    return std::abs(SumPartSizes(ram) - total) < std::abs(SumPartSizes(flash) - total) ? ram
                                                                                       : flash;
  }
  ASSIGN_OR_RETURN(Table table, ReadTable(file.path, ""));
  const auto name_column = std::ranges::find(table.columns, "part", &Column::name);
  const Column* size_column = table.FindColumn("size");
  if (name_column == table.columns.end() || size_column == nullptr)
    return InvalidArgumentError("%s has the columns %s; expected columns named part and size",
                                file.path, FormatList(table.GetColumnNames()));
  name_column->RestoreText();
  PartListing listing;
  listing.parts.reserve(table.row_count());
  for (int row = 0; row < table.row_count(); ++row) {
    const std::optional<Quantity> size = ParseQuantity(size_column->cell(row));
    if (!size || !(std::abs(size->ToUnit()) < 1e30))
      return InvalidArgumentError("%s: %s is not a size", table.FormatRowLocation(row),
                                  QuoteString(size_column->cell(row)));
    listing.parts.emplace_back(name_column->cell(row), size->ToUnit());
  }
  return listing;
}

class PartCollector {
 public:
  absl::Status AddRow(PartListing listing, const PartsFile& file, double total) {
    // A larger difference means that the parts belong to another metric, unit or build.
    constexpr double kMaxUnlistedFraction = 0.5;
    std::vector<Parts::Size>& row = parts_.rows.emplace_back();
    if (file.path.empty() || std::isnan(total)) return absl::OkStatus();
    const double sum = SumPartSizes(listing);
    if (std::abs(total - sum) > kMaxUnlistedFraction * std::abs(total))
      return InvalidArgumentError("the parts in %s add up to %s, but the metric is %s", file.path,
                                  FormatNumber(sum), FormatNumber(total));
    if (sum != total && mismatch_note_.empty())
      mismatch_note_ = absl::StrFormat(
          "the parts in %s add up to %s, and the metric is %s; the difference counts as one more "
          "part",
          file.path, FormatNumber(sum), FormatNumber(total));
    listing.parts.emplace_back("(unlisted)", total - sum);
    row.reserve(listing.parts.size());
    for (auto& [name, size] : listing.parts) {
      if (size == 0) continue;
      const auto [entry, is_new] = part_indices_.try_emplace(name, parts_.names.size());
      if (is_new) {
        parts_.names.push_back(std::move(name));
        row_positions_.push_back(0);
      }
      size_t& position = row_positions_[entry->second];
      if (position >= row.size() || row[position].part != entry->second) {
        position = row.size();
        row.push_back({entry->second});
      }
      row[position].size += static_cast<float>(size);
    }
    return parts_.names.size() <= kMaxParts
               ? absl::OkStatus()
               : ResourceExhaustedError("the files hold more than the limit of %d parts",
                                        kMaxParts);
  }

  Parts ReleaseParts(std::vector<std::string>& notes) && {
    if (!mismatch_note_.empty()) notes.push_back(mismatch_note_);
    return std::move(parts_);
  }

 private:
  Parts parts_;
  std::string mismatch_note_;  // Describes the first row whose parts do not sum to its total.
  absl::flat_hash_map<std::string, int> part_indices_;
  // For each part, its index in the last row that contained it.
  std::vector<size_t> row_positions_;
};

}  // namespace

absl::StatusOr<Parts> ReadParts(const std::vector<PartsFile>& files,
                                const std::vector<double>& totals,
                                std::vector<std::string>& notes) {
  constexpr size_t kFilesPerBatch = 8;
  PartCollector collector;
  std::string imprecision;
  for (size_t first = 0; first < files.size(); first += kFilesPerBatch) {
    std::vector<absl::StatusOr<PartListing>> listings(
        std::min(kFilesPerBatch, files.size() - first));
    RunParallelLoop(static_cast<int>(listings.size()), [&](int i) {
      listings[i] = ReadPartListing(files[first + i], totals[first + i]);
    });
    for (size_t i = 0; i < listings.size(); ++i) {
      const PartsFile& file = files[first + i];
      RETURN_IF_ERROR(PrependLocation(file.row_location, listings[i].status()));
      if (imprecision.empty() && !listings[i]->imprecision.empty())
        imprecision =
            absl::StrCat("costs from ", file.path, " are less exact: ", listings[i]->imprecision);
      RETURN_IF_ERROR(PrependLocation(
          file.row_location, collector.AddRow(*std::move(listings[i]), file, totals[first + i])));
    }
  }
  if (!imprecision.empty()) notes.push_back(imprecision);
  return std::move(collector).ReleaseParts(notes);
}

}  // namespace espalier
