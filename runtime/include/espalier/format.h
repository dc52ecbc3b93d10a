// The binary layout of schema/model.fbs, and a bounds-checked FlatBuffers reader.
// Internal: the public interface is checker.h.

#ifndef ESPALIER_FORMAT_H_
#define ESPALIER_FORMAT_H_

#include <cstddef>
#include <cstdint>

#include "espalier/text.h"
#include "espalier/value.h"

// When optimizing for size, each step of opening and checking gets its own stack frame, so that
// consecutive steps reuse the same stack space. Functions that only forward a call are inlined.
#if defined(__GNUC__) && defined(__OPTIMIZE_SIZE__)
#define ESPALIER_OWN_FRAME __attribute__((noinline))
#define ESPALIER_NO_FRAME __attribute__((always_inline))
#else
#define ESPALIER_OWN_FRAME
#define ESPALIER_NO_FRAME
#endif

// Branch and unrolling hints, used only when optimizing for speed.
#if defined(__GNUC__) && (__GNUC__ >= 9 || __clang_major__ >= 11) && !defined(__OPTIMIZE_SIZE__)
#define ESPALIER_LIKELY(condition) (__builtin_expect_with_probability(condition, 1, 0.995) != 0)
#define ESPALIER_UNROLL _Pragma("GCC unroll 4")
#else
#define ESPALIER_LIKELY(condition) (condition)
#define ESPALIER_UNROLL
#endif

namespace espalier {

constexpr std::uint32_t kFormatVersion = 2;

// The origin of the measured configurations, which determines what an omitted option means.
enum class Source : std::uint8_t { kUnstated, kTable, kFilesWithBanner, kFilesWithoutBanner };

enum class TestKind : std::uint8_t { kAbove, kInSet, kTallyAbove };

namespace internal {

// Field numbers of the Model and Profile tables.
enum ModelField : std::uint8_t {
  kChecksum,
  kVersion,
  kFingerprint,
  kOptions,
  kNames,
  kCategories,
  kNameIndex,
  kTests,
  kSets,
  kTerms,
  kTallies,
  kWaived,
  kProfiles,
  kGuards = 16,
  kGuardBranches,
  kGaps,
  kSource,
  kEstimates = 22,
  kEstimateNames,
  kStamp,
  kSubstitutions = 26,
  kParents,
};
enum ProfileField : std::uint8_t { kProfileName, kBranches, kVerdicts };

// Zero-copy views of the schema's structs. `kSize` is the struct's size in bytes.
struct OptionView {
  static constexpr std::uint32_t kSize = 24;
  std::int64_t min() const { return static_cast<std::int64_t>(LoadUint64(data)); }
  std::int64_t max() const { return static_cast<std::int64_t>(LoadUint64(data + 8)); }
  std::uint32_t first_category() const { return LoadUint32(data + 16); }
  OptionKind kind() const { return static_cast<OptionKind>(data[20]); }
  bool hexadecimal() const { return data[21] != 0; }
  bool may_be_absent() const { return data[22] != 0; }
  bool always_listed() const { return data[23] != 0; }
  const std::uint8_t* data;
};
struct TestView {
  static constexpr std::uint32_t kSize = 16;
  std::int64_t limit() const { return static_cast<std::int64_t>(LoadUint64(data)); }
  std::uint32_t set() const { return LoadUint32(data + 8); }
  std::uint32_t operand() const { return LoadUint16(data + 12); }
  TestKind kind() const { return static_cast<TestKind>(data[14]); }
  const std::uint8_t* data;
};
struct TermView {
  static constexpr std::uint32_t kSize = 4;
  // Sentinel weights that mark a term as an additional test of the preceding term's formula.
  static constexpr std::int32_t kAnd = 0;
  static constexpr std::int32_t kOr = -0x8000;
  std::uint32_t test() const { return LoadUint16(data); }
  std::int32_t weight() const { return static_cast<std::int16_t>(LoadUint16(data + 2)); }
  const std::uint8_t* data;
};
struct TallyView {
  static constexpr std::uint32_t kSize = 8;
  std::uint32_t first_term() const { return LoadUint32(data); }
  std::uint32_t term_count() const { return LoadUint16(data + 4); }
  const std::uint8_t* data;
};
struct BranchView {
  static constexpr std::uint32_t kSize = 6;
  std::uint32_t test() const { return LoadUint16(data); }
  std::uint32_t child(bool yes) const { return LoadUint16(data + (yes ? 4 : 2)); }
  const std::uint8_t* data;
};
struct GuardView {
  static constexpr std::uint32_t kSize = 6;
  static constexpr std::uint32_t kAllProfiles = 0xFFFF;
  std::uint32_t branch_count() const { return LoadUint16(data); }
  std::uint32_t profile() const { return LoadUint16(data + 2); }
  bool is_constraint() const { return data[4] != 0; }
  const std::uint8_t* data;
};
struct GapView {
  static constexpr std::uint32_t kSize = 24;
  std::int64_t GetEndpoint(bool is_upper) const {
    return static_cast<std::int64_t>(LoadUint64(data + (is_upper ? 8 : 0)));
  }
  std::uint32_t option() const { return LoadUint16(data + 16); }
  // Returns whether the value of option() lies strictly between the two endpoints.
  ESPALIER_OWN_FRAME bool ContainsValue(const Value* values) const {
    return values[option()].key > GetEndpoint(false) && values[option()].key < GetEndpoint(true);
  }
  const std::uint8_t* data;
};
struct EstimateView {
  static constexpr std::uint32_t kSize = 16;
  std::uint64_t offset() const { return LoadUint64(data); }
  std::uint32_t unit() const { return LoadUint32(data + 8); }
  std::uint32_t tally() const { return LoadUint16(data + 12); }
  std::uint8_t decimals() const { return data[14]; }
  const std::uint8_t* data;
};
struct ConditionView {
  static constexpr std::uint32_t kSize = 32;
  std::int64_t low() const { return static_cast<std::int64_t>(LoadUint64(data)); }
  std::int64_t high() const { return static_cast<std::int64_t>(LoadUint64(data + 8)); }
  std::int64_t key() const { return static_cast<std::int64_t>(LoadUint64(data + 16)); }
  std::uint32_t operand() const { return LoadUint16(data + 24); }
  std::uint32_t option() const { return LoadUint16(data + 26); }
  bool is_last() const { return data[28] != 0; }
  const std::uint8_t* data;
};
struct ByteView {
  static constexpr std::uint32_t kSize = 1;
  std::uint32_t value() const { return *data; }
  const std::uint8_t* data;
};
struct ShortView {
  static constexpr std::uint32_t kSize = 2;
  std::uint32_t value() const { return LoadUint16(data); }
  const std::uint8_t* data;
};
// An offset to a string or a table.
struct OffsetView {
  static constexpr std::uint32_t kSize = 4;
  Text text() const {
    const std::uint8_t* string = data + LoadUint32(data);
    return {reinterpret_cast<const char*>(string + 4), LoadUint32(string)};
  }
  const std::uint8_t* data;
};

// Returns the length of a FlatBuffers vector, which is stored just before `elements`; 0 for null.
inline std::uint32_t GetVectorLength(const std::uint8_t* elements) {
  return elements == nullptr ? 0 : LoadUint32(elements - 4);
}

template <typename View>
struct Vector {
  View operator[](std::size_t index) const { return {data + index * View::kSize}; }
  std::uint32_t size() const { return GetVectorLength(data); }
  const std::uint8_t* data = nullptr;
};

// Maps an option to the switch that makes Kconfig list it, or to SIZE_MAX if there is none.
struct ParentTable {
  std::size_t operator[](std::size_t option) const {
    return std::size_t{option < entries.size() ? entries[option].value() : 0} - 1;
  }
  Vector<ShortView> entries;
};

// Returns the checksum of `size` and of every 32-bit word but the one at `checksum_offset`.
inline std::uint32_t ComputeChecksum(const std::uint8_t* bytes, std::uint32_t size,
                                     std::uint32_t checksum_offset) {
  std::uint32_t state = size;
  for (std::uint32_t offset = 0; offset + 4 <= size; offset += 4) {
    state = MixWord(state, offset == checksum_offset ? 0 : LoadUint32(bytes + offset));
  }
  return state;
}

// Reads untrusted bytes by offset. An out-of-bounds read returns 0 or null, and makes ok()
// permanently false.
class Reader {
 public:
  // Guarantees that the sum of an offset and a length cannot overflow.
  static constexpr std::uint32_t kMaxSize = 0x7FFFFFFF;

  Reader() = default;
  Reader(const std::uint8_t* bytes, std::uint32_t size) : bytes_(bytes), size_(size) {}

  bool ok() const { return size_ != 0; }

  std::uint32_t ReadUint32(std::uint32_t offset) {
    return CheckBounds(offset, 4) ? LoadUint32(bytes_ + offset) : 0;
  }

  // Returns the target of the relative offset that is stored at `offset`.
  std::uint32_t FollowOffset(std::uint32_t offset) {
    const std::uint32_t relative_offset = ReadUint32(offset);
    return CheckBounds(offset, relative_offset) ? offset + relative_offset : 0;
  }

  // Returns the offset of `field` in `table`, or 0 if the field is absent.
  std::uint32_t FindField(std::uint32_t table, std::uint32_t field) {
    // The vtable offset is signed; modular subtraction handles both signs.
    const std::uint32_t vtable = table - ReadUint32(table);
    const std::uint32_t slot = 4 + 2 * field;
    if (slot + 2 > ReadUint16(vtable)) return 0;
    const std::uint32_t field_offset = ReadUint16(vtable + slot);
    return field_offset != 0 && CheckBounds(table, field_offset) ? table + field_offset : 0;
  }

  std::uint32_t ReadUint32Field(std::uint32_t table, std::uint32_t field) {
    const std::uint32_t offset = FindField(table, field);
    return offset == 0 ? 0 : ReadUint32(offset);
  }

  template <typename View>
  ESPALIER_NO_FRAME void ReadVectorField(std::uint32_t table, std::uint32_t field,
                                         Vector<View>& vector) {
    vector.data = GetFieldElements(table, field, View::kSize);
  }

  // Returns the first element of the vector or string referenced at `offset`, or null if `offset`
  // is 0 or the elements are out of bounds.
  const std::uint8_t* GetElements(std::uint32_t offset, std::uint32_t element_size) {
    if (offset == 0) return nullptr;
    const std::uint32_t start = offset + ReadUint32(offset);
    const std::uint32_t count = ReadUint32(start < offset ? size_ : start);  // Fails on overflow.
    // No element is larger than 32 bytes, so the product cannot overflow.
    if (count >> 27 != 0) size_ = 0;
    return CheckBounds(start + 4, count * element_size) ? bytes_ + start + 4 : nullptr;
  }

  const std::uint8_t* GetFieldElements(std::uint32_t table, std::uint32_t field,
                                       std::uint32_t element_size) {
    return GetElements(FindField(table, field), element_size);
  }

  std::uint32_t GetOffset(const std::uint8_t* pointer) const {
    return static_cast<std::uint32_t>(pointer - bytes_);
  }

 private:
  // The only bounds check. To avoid overflow, it subtracts only after comparing, and never adds.
  bool CheckBounds(std::uint32_t offset, std::uint32_t length) {
    if (offset > size_ || length > size_ - offset) size_ = 0;
    return ok();
  }

  std::uint32_t ReadUint16(std::uint32_t offset) {
    return CheckBounds(offset, 2) ? LoadUint16(bytes_ + offset) : 0;
  }

  const std::uint8_t* bytes_ = nullptr;
  std::uint32_t size_ = 0;  // 0 after a failure.
};

}  // namespace internal
}  // namespace espalier

#endif  // ESPALIER_FORMAT_H_
