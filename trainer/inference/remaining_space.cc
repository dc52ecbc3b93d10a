#include "trainer/inference/remaining_space.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "base/bits.h"
#include "trainer/space/sampling/samplers.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

// The standard error of an estimated fraction is at most 0.5 / sqrt(4000), or 0.8 percentage
// points.
constexpr size_t kSampleCount = 4000;

// A uniform sample of the original space, with a bit set of the points that are also valid in the
// specialized space.
class UniformSample {
 public:
  // Auxiliary variables are functions of the options, so each added clause is evaluated directly.
  UniformSample(const Circuit& original, const Cnf& specialized) {
    const std::vector<Point> points = SampleUniformPoints(original, kSampleCount, 0);
    sample_count_ = points.size();
    retained_.resize(CountWords(sample_count_));
    truth_bits_.assign(specialized.variable_count() + 1, retained_);
    for (size_t i = 0; i < sample_count_; ++i) {
      SetBit(retained_, i);
      for (const int literal : original.space().GetLiterals(points[i]))
        SetBit(truth_bits_[std::abs(literal)], i, literal > 0);
    }
    const Bits all_samples = retained_;
    for (const auto& [auxiliary, conjuncts] : specialized.definitions())
      truth_bits_[auxiliary] = FilterSamples(conjuncts, all_samples);
    for (const auto& [literals, origin] :
         specialized.clauses() | std::views::drop(original.space().cnf.clauses().size())) {
      if (origin != Cnf::kDefinition)
        std::ranges::transform(retained_,
                               FilterSamples(NegateFormula({literals}).literals, retained_),
                               retained_.begin(), std::bit_xor());
    }
  }

  double ComputeRetainedFraction() const {
    return static_cast<double>(CountBits(retained_)) / static_cast<double>(sample_count_);
  }

  bool VariesAmongRetained(int literal) const {
    const size_t true_count = CountCommonBits(truth_bits_[std::abs(literal)], retained_);
    return true_count > 0 && true_count < CountBits(retained_);
  }

 private:
  // Returns the subset of `samples` in which all of `literals` hold.
  Bits FilterSamples(const Literals& literals, Bits samples) const {
    for (const int literal : literals) {
      const Bits& truth = truth_bits_[std::abs(literal)];
      for (size_t i = 0; i < samples.size(); ++i) samples[i] &= literal > 0 ? truth[i] : ~truth[i];
    }
    return samples;
  }

  size_t sample_count_ = 0;
  Bits retained_;
  std::vector<Bits> truth_bits_;  // Indexed by variable, with one bit per sample.
};

// Sets the retained fraction in `remainder`. Returns the literals that may be forced: all
// selections, except those that vary among the retained samples.
Literals ComputeRemainingFraction(const Space& original, const Space& specialized,
                                  proto::Remainder& remainder) {
  // More auxiliary variables come from a large tally's adders, which make model counting too slow.
  constexpr int kMaxAuxiliaryVariables = 5000;
  Literals maybe_forced = original.GetSelectionLiterals();
  const std::optional<Circuit> original_circuit = CompileCircuit(original, kCompileWorkLimit / 4);
  if (!original_circuit) return maybe_forced;
  const int auxiliary_count = specialized.cnf.variable_count() - original.cnf.variable_count();
  if (const std::optional<Circuit> specialized_circuit =
          auxiliary_count > kMaxAuxiliaryVariables
              ? std::nullopt
              : CompileCircuit(specialized, kCompileWorkLimit / 20)) {
    remainder.set_configurations(specialized_circuit->CountWideConfigurations().get_str());
    remainder.set_share(mpq_class(specialized_circuit->CountWideConfigurations(),
                                  original_circuit->CountWideConfigurations())
                            .get_d());
    return maybe_forced;
  }
  const UniformSample sample(*original_circuit, specialized.cnf);
  remainder.set_share(sample.ComputeRetainedFraction());
  std::erase_if(maybe_forced, [&](int literal) { return sample.VariesAmongRetained(literal); });
  return maybe_forced;
}

}  // namespace

proto::Remainder FindRemainder(const Space& original, const Space& specialized) {
  // Without a conflict limit, proving which literals a large tally forces can take hours.
  constexpr int kMaxConflicts = 1000;
  proto::Remainder remainder;
  const Literals maybe_forced = ComputeRemainingFraction(original, specialized, remainder);
  const std::vector<bool> forced_before = FindBackbone(original.cnf, maybe_forced);
  const std::vector<bool> forced_after = FindBackbone(specialized.cnf, maybe_forced, kMaxConflicts);
  for (const SpaceOption& option : original.options()) {
    int value = 0;
    while (value < option.size() && !forced_after[ToSlot(option.literal(value))]) ++value;
    if (value == option.size()) {
      remainder.add_free_options(option.name);
    } else if (!forced_before[ToSlot(option.literal(value))]) {
      proto::Condition& preset = *remainder.add_presets();
      preset.set_text(option.FormatAssignment(value));
      preset.set_option(option.name);
      preset.add_values(option.values[value]);
    }
  }
  return remainder;
}

}  // namespace espalier
