// Determines, without heap allocation, whether a later line of a configuration switches a name off.

#ifndef ESPALIER_SWITCH_OFFS_H_
#define ESPALIER_SWITCH_OFFS_H_

#include <cstddef>
#include <cstdint>

#include "espalier/reading.h"
#include "espalier/setting.h"
#include "espalier/text.h"
#include "espalier/value.h"

namespace espalier {
namespace internal {

// If `scratch` has two values per line of `text`, builds a hash table (linear probing) from each
// name to its last switch-off. Otherwise each search resumes where the previous one ended, which
// also takes linear time if names are switched off in the order in which they were switched on.
class SwitchOffFinder {
 public:
  SwitchOffFinder(Text text, Value* scratch, std::size_t scratch_count)
      : text_(text), cursor_(text), slots_(scratch), slot_count_(scratch_count) {}

  // Returns whether a setting after `name` switches it off. `reader` has just read `name`, which
  // must point into the text.
  bool HasLaterSwitchOff(const SettingReader& reader, Text name) {
    if (!is_initialized_) BuildHashTable(reader);
    if (slot_count_ > 0) return FindSlot(name).key > EncodeName(name);
    if (cursor_.line() > reader.line() && AdvanceToSwitchOff(name)) return true;
    cursor_ = reader;
    return AdvanceToSwitchOff(name);
  }

 private:
  // Beyond this limit searches fail, which makes the verdict unknown.
  static constexpr std::uint32_t kMaxScannedSettings = 10000000;

  // Packs the offset and size of `name` into a key. Keys increase with the offset and are never 0.
  std::int64_t EncodeName(Text name) const {
    return static_cast<std::int64_t>(name.data() - text_.data()) << 32 |
           static_cast<std::int64_t>(name.size());
  }

  // Returns the slot that holds `name`, or else the empty slot in which to insert it.
  Value& FindSlot(Text name) {
    for (std::size_t index = HashText(name);; ++index) {
      Value& slot = slots_[index % slot_count_];
      const Text slot_name(text_.data() + (slot.key >> 32), static_cast<std::uint32_t>(slot.key));
      if (slot.key == 0 || slot_name == name) return slot;
    }
  }

  // Sets `slot_count_` to 0 if the scratch space is too small or the text too large for a table.
  void BuildHashTable(SettingReader reader) {
    is_initialized_ = true;
    std::size_t required_slots = 2;
    for (const char c : text_) required_slots += c == '\n' ? 2 : 0;
    slot_count_ = slot_count_ >= required_slots && text_.size() <= INT32_MAX ? required_slots : 0;
    for (std::size_t index = 0; index < slot_count_; ++index) slots_[index].key = 0;
    for (Setting setting; slot_count_ > 0 && reader.ReadSetting(setting);) {
      if (!EnablesOption(setting)) FindSlot(setting.name).key = EncodeName(setting.name);
    }
  }

  bool AdvanceToSwitchOff(Text name) {
    for (Setting setting;
         ++scanned_settings_ < kMaxScannedSettings && cursor_.ReadSetting(setting);) {
      if (setting.name == name && !EnablesOption(setting)) return true;
    }
    return false;
  }

  Text text_;
  SettingReader cursor_;
  Value* slots_;
  std::size_t slot_count_;
  std::uint32_t scanned_settings_ = 0;
  bool is_initialized_ = false;
};

}  // namespace internal
}  // namespace espalier

#endif  // ESPALIER_SWITCH_OFFS_H_
