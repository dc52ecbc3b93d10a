#include "trainer/report/charts.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "trainer/inference/estimates/number_format.h"

namespace espalier {
namespace {

constexpr double kPlotLeft = 62;
constexpr double kPlotTop = 28;
constexpr double kPlotWidth = 306;
constexpr double kPlotHeight = 170;
constexpr int kTickIntervalCount = 4;

// Convert a fraction of the plot's width or height to an SVG coordinate.
double ToSvgX(double fraction) { return kPlotLeft + kPlotWidth * fraction; }
double ToSvgY(double fraction) { return kPlotTop + kPlotHeight * (1 - fraction); }

Html RenderLabel(double x, double y, const char* anchor, const std::string& text) {
  return Html::FormatMarkup(R"(<text x="$0" y="$1" text-anchor="$2">$3</text>)",
                            {x, y, anchor, text});
}

// Draws the axes and `marks`. The formatters return the tick label at a fraction of their axis.
template <typename XTickFormatter, typename YTickFormatter>
Html RenderChart(const std::string& x_title, XTickFormatter format_x_tick,
                 const std::string& y_title, YTickFormatter format_y_tick, const Html& marks) {
  Html axes;
  for (int step = 0; step <= kTickIntervalCount; ++step) {
    const double fraction = 1.0 * step / kTickIntervalCount;
    axes += Html::FormatMarkup(R"(<line x1="$0" x2="$1" y1="$2" y2="$2"/>)",
                               {ToSvgX(0), ToSvgX(1), ToSvgY(fraction)});
    axes += RenderLabel(ToSvgX(0) - 6, ToSvgY(fraction) + 4, "end", format_y_tick(fraction));
    axes += RenderLabel(ToSvgX(fraction), ToSvgY(0) + 18, "middle", format_x_tick(fraction));
  }
  axes += RenderLabel(ToSvgX(0.5), ToSvgY(0) + 36, "middle", x_title);
  axes += RenderLabel(0, 12, "start", y_title);
  return Html::FormatMarkup(
      R"(<svg viewBox="0 0 400 238" role="img" aria-label="$0 by $1">$2$3</svg>)",
      {y_title, x_title, axes, marks});
}

std::string FormatPercentTick(double fraction) {
  return absl::StrCat(std::round(1000 * fraction) / 10, "%");
}

// Maps a metric's values to [0, 1], linearly or logarithmically.
struct MetricAxis {
  double ScaleValue(double value) const {
    return is_logarithmic ? std::log(std::max(value, min)) : value;
  }
  double NormalizeValue(double value) const {
    const double fraction =
        (ScaleValue(value) - ScaleValue(min)) / (ScaleValue(max) - ScaleValue(min));
    return std::isnan(fraction) ? 0 : std::clamp(fraction, 0.0, 1.0);
  }
  // Returns the tick label at `fraction`, with enough digits to distinguish adjacent ticks.
  std::string operator()(double fraction) const {
    const double scaled = std::lerp(ScaleValue(min), ScaleValue(max), fraction);
    return FormatShortMetricValue(is_logarithmic ? std::exp(scaled) : scaled, unit,
                                  max - min < std::abs(max) / 10 ? 4 : 3);
  }
  std::string FormatTitle(const std::string& name) const {
    return name + (is_logarithmic ? " (logarithmic)" : "");
  }

  double min;
  double max;
  bool is_logarithmic;
  const proto::MetricUnit& unit;
};

}  // namespace

Html RenderDistributionChart(const proto::Distribution& distribution, const proto::Clause& clause,
                             const proto::MetricUnit& unit) {
  const int bar_count = std::min(distribution.acceptable_size(), distribution.unacceptable_size());
  double max_bar_height = 1;
  for (int i = 0; i < bar_count; ++i)
    max_bar_height =
        std::max(max_bar_height, 1.0 * distribution.acceptable(i) + distribution.unacceptable(i));
  max_bar_height = kTickIntervalCount * std::ceil(max_bar_height / kTickIntervalCount);
  Html marks;
  for (int i = 0; i < bar_count; ++i) {
    double stack_height = 0;
    for (const bool is_acceptable : {true, false}) {
      const int row_count =
          is_acceptable ? distribution.acceptable(i) : distribution.unacceptable(i);
      stack_height += row_count / max_bar_height;
      if (row_count == 0) continue;
      marks += Html::FormatMarkup(
          R"(<rect class="$0" x="$1" y="$2" width="$3" height="$4"><title>$5</title></rect>)",
          {is_acceptable ? "accept" : "reject", ToSvgX(1.0 * i / bar_count), ToSvgY(stack_height),
           kPlotWidth / bar_count - 1, kPlotHeight * row_count / max_bar_height,
           FormatCount(row_count, "row")});
    }
  }
  const MetricAxis axis = {distribution.min(), distribution.max(), distribution.logarithmic(),
                           unit};
  marks +=
      Html::FormatMarkup(R"(<line class="limit" x1="$0" x2="$0" y1="$1" y2="$2"/>)",
                         {ToSvgX(axis.NormalizeValue(clause.limit())), ToSvgY(0), ToSvgY(1) - 6});
  return RenderChart(
      axis.FormatTitle("measured"), axis, "rows",
      [&](double fraction) { return FormatRounded(fraction * max_bar_height); }, marks);
}

Html RenderHeldOutChart(const proto::Estimator& estimator) {
  const auto [min, max] = std::ranges::minmax(estimator.held_out_measurements());
  const MetricAxis axis = {min, max, min > 0 && max > 20 * min, estimator.unit()};
  Html marks = Html::FormatMarkup(R"(<line class="exact" x1="$0" x2="$1" y1="$2" y2="$3"/>)",
                                  {ToSvgX(0), ToSvgX(1), ToSvgY(0), ToSvgY(1)});
  for (const auto [measured, estimated] :
       std::views::zip(estimator.held_out_measurements(), estimator.held_out_estimates())) {
    marks += Html::FormatMarkup(
        R"(<ellipse cx="$0" cy="$1" rx="2.5" ry="2.5"><title>measured $2, estimated $3</title></ellipse>)",
        {ToSvgX(axis.NormalizeValue(measured)), ToSvgY(axis.NormalizeValue(estimated)),
         FormatShortMetricValue(measured, axis.unit),
         FormatShortMetricValue(estimated, axis.unit)});
  }
  return RenderChart(axis.FormatTitle("measured"), axis, "estimated", axis, marks);
}

const proto::TradeOff* FindTradeOffPoint(const proto::TrainingRecord& record, double min_cutoff) {
  // The points are in descending order of cutoff.
  const auto found = std::ranges::find_last_if(
      record.trade_off(),
      [&](const proto::TradeOff& point) { return point.cutoff() >= min_cutoff; });
  return found.empty() ? nullptr : &found.front();
}

Html RenderTradeOffChart(const proto::TrainingRecord& record) {
  double min_safety = 0.8;
  for (const proto::TradeOff& point : record.trade_off())
    min_safety = std::min(min_safety, std::floor(point.safety() * 5.0) / 5);
  const auto get_y = [&](const proto::TradeOff& point) {
    return ToSvgY((point.safety() - min_safety) / (1 - min_safety));
  };
  Html points;
  for (const proto::TradeOff& point : record.trade_off())
    points += Html::FormatMarkup("$0,$1 ", {ToSvgX(point.flexibility()), get_y(point)});
  Html marks = Html::FormatMarkup(R"(<polyline points="$0"/>)", {points});
  if (const proto::TradeOff* selected = FindTradeOffPoint(record, record.cutoff().accept_from())) {
    marks += Html::FormatMarkup(R"(<circle cx="$0" cy="$1" r="5"/>)",
                                {ToSvgX(selected->flexibility()), get_y(*selected)});
    marks += RenderLabel(ToSvgX(selected->flexibility()), get_y(*selected) + 22,
                         selected->flexibility() < 0.5 ? "start" : "end",
                         "cutoff " + FormatRounded(record.cutoff().accept_from()));
  }
  return RenderChart(
      "flexibility", FormatPercentTick, "safety",
      [&](double fraction) { return FormatPercentTick(std::lerp(min_safety, 1, fraction)); },
      marks);
}

}  // namespace espalier
