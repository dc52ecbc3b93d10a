// The Resolver that uses the project's Kconfig, through the resolve script or the build itself.

#include <cstdint>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "trainer/measure/around/resolver.h"
#include "trainer/measure/configuration_location.h"

namespace espalier {
namespace {

// Returns a geometric series around `number`, as suits buffer and table sizes, or an arithmetic
// series if it is a small count.
std::vector<std::string> GetNearbyNumbers(int64_t number) {
  constexpr int64_t kMinScaledValue = 4;
  std::vector<std::string> texts;
  if (number <= 0 || number > INT32_MAX / 4) return texts;
  for (const int64_t neighbor :
       number < kMinScaledValue
           ? std::vector{number - 1, number, number + 1, number + 2}
           : std::vector{number / 4, number / 2, number, 2 * number, 4 * number})
    texts.push_back(absl::StrCat(neighbor));
  return texts;
}

class KconfigResolver : public Resolver {
 public:
  KconfigResolver(KconfigFile product, Runner& runner)
      : product_(std::move(product)), campaign_(runner.campaign()) {}

  bool can_resolve() const override { return !campaign_.spec.resolve().empty(); }

  absl::StatusOr<proto::MeasurementTarget> ResolveChanges(const Assignments& changes) override {
    if (changes.empty()) return MakeKconfigTarget(product_);
    ASSIGN_OR_RETURN(const KconfigFile file, ResolveText(product_.ApplyChanges(changes)));
    return MakeKconfigTarget(file);
  }

  absl::Status ResolveProduct() {
    ASSIGN_OR_RETURN(product_, ResolveText(product_.text()));
    return absl::OkStatus();
  }

  proto::MeasurementTarget RestoreTarget(const std::string& key,
                                         const proto::Measurement& measurement) const override {
    proto::MeasurementTarget target;
    target.add_values(key);
    target.set_configuration(measurement.configuration());
    return target;
  }

  absl::StatusOr<Assignments> GetAssignments(
      const proto::MeasurementTarget& target) const override {
    ASSIGN_OR_RETURN(const KconfigFile file,
                     KconfigFile::ParseText(target.configuration(), campaign_.spec.config_at()));
    return file.values();
  }

  // Hexadecimal numbers are usually addresses, so they are not varied.
  std::vector<std::string> GetCandidateValues(const Assignment& assignment) const override {
    if (assignment.second == "m") return {"n", "m", "y"};
    if (IsSwitch(assignment.second)) return {"n", "y"};
    int64_t number = 0;
    return absl::SimpleAtoi(assignment.second, &number) ? GetNearbyNumbers(number)
                                                        : std::vector<std::string>();
  }

 private:
  static proto::MeasurementTarget MakeKconfigTarget(const KconfigFile& file) {
    proto::MeasurementTarget target;
    target.add_values(file.digest());
    target.set_configuration(file.text());
    return target;
  }

  absl::StatusOr<KconfigFile> ResolveText(std::string text) {
    if (can_resolve()) {
      ASSIGN_OR_RETURN(text, ResolveConfiguration(campaign_.spec, text, *campaign_.launchers[0]));
    }
    return KconfigFile::ParseText(std::move(text), campaign_.spec.config_at());
  }

  KconfigFile product_;
  Campaign& campaign_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Resolver>> MakeKconfigResolver(const KconfigFile& product,
                                                              Runner& runner) {
  auto resolver = std::make_unique<KconfigResolver>(product, runner);
  RETURN_IF_ERROR(resolver->ResolveProduct());
  return resolver;
}

}  // namespace espalier
