// Binds the library's functions for the Python package, which wraps them in its public API. Results
// are passed as JSON, and long calls release the GIL.

#include <stdexcept>
#include <utility>

#include "base/messages.h"
#include "espalier/enum_names.h"
#include "espalier/library.h"
#include "pybind11/numpy.h"
#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

namespace espalier {
namespace {

namespace py = pybind11;
using Strings = std::vector<std::string>;
using GilReleaseGuard = py::call_guard<py::gil_scoped_release>;

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct InsufficientData : Error {
  using Error::Error;
};

// An opaque Python object that owns a `T`.
template <typename T>
struct Handle {
  std::shared_ptr<T> pointer;
};
using OptionalConfiguration = std::optional<Handle<Configuration>>;

void ThrowIfError(const absl::Status& status) {
  if (absl::IsFailedPrecondition(status)) throw InsufficientData(std::string(status.message()));
  if (!status.ok()) throw Error(std::string(status.message()));
}

template <typename T>
T GetValueOrThrow(absl::StatusOr<T> result) {
  ThrowIfError(result.status());
  return *std::move(result);
}

std::string ToJsonOrThrow(const google::protobuf::Message& message) {
  return GetValueOrThrow(api::ToJson(message));
}

template <typename T>
std::vector<T> ToVector(const py::handle& array) {
  const auto cells = py::cast<py::array_t<T, py::array::c_style | py::array::forcecast>>(array);
  return {cells.data(), cells.data() + cells.size()};
}

template <typename Cell, typename T>
py::array ToArray(const std::vector<T>& cells) {
  static_assert(sizeof(Cell) == sizeof(T));
  return py::array_t<Cell>(std::ssize(cells), reinterpret_cast<const Cell*>(cells.data()));
}

// Each column is a tuple: (name, numbers, None) or (name, codes, texts).
Handle<Table> MakeTable(
    const std::vector<std::tuple<std::string, py::object, std::optional<Strings>>>& input_columns) {
  std::vector<api::ColumnData> columns;
  for (const auto& [name, cells, texts] : input_columns) {
    if (texts) {
      columns.push_back({name, api::CodedCells{*texts, ToVector<int32_t>(cells)}});
    } else {
      columns.push_back({name, ToVector<double>(cells)});
    }
  }
  const py::gil_scoped_release gil_release;
  return {GetValueOrThrow(api::MakeTable(columns))};
}

template <typename Enum>
Strings ListEnumNames() {
  return {kEnumNames<Enum>.begin(), kEnumNames<Enum>.end()};
}

template <typename Enum>
Enum ParseEnumOrThrow(const std::string& name) {
  if (const std::optional<Enum> value = ParseEnum<Enum>(name)) return *value;
  throw Error(QuoteString(name) + " is not one of " + FormatList(ListEnumNames<Enum>()));
}

template <typename T>
void ReadKeywordArgument(const py::dict& kwargs, const char* name, T& field) {
  try {
    if (kwargs.contains(name) && !kwargs[name].is_none()) field = kwargs[name].cast<T>();
  } catch (const py::cast_error&) {
    throw py::type_error(std::string("`") + name + "` cannot be " +
                         std::string(py::repr(kwargs[name])));
  }
}

std::pair<Handle<Model>, std::string> TrainModel(const Handle<Table>& table,
                                                 const py::dict& kwargs) {
  api::TrainRequest request;
  TrainOptions& options = request.options;
  std::string strategy = GetEnumName(options.fixed.strategy);
  Handle<Model> prior;
  ReadKeywordArgument(kwargs, "accept", request.accept);
  ReadKeywordArgument(kwargs, "metric", request.metrics);
  ReadKeywordArgument(kwargs, "ignore", request.columns.ignored);
  ReadKeywordArgument(kwargs, "option", request.columns.options);
  ReadKeywordArgument(kwargs, "failed_value", request.columns.failed_values);
  ReadKeywordArgument(kwargs, "parts", request.columns.parts);
  ReadKeywordArgument(kwargs, "space", request.space);
  ReadKeywordArgument(kwargs, "strategy", strategy);
  ReadKeywordArgument(kwargs, "select_features", options.fixed.select_features);
  ReadKeywordArgument(kwargs, "max_depth", options.fixed.max_depth);
  ReadKeywordArgument(kwargs, "min_split", options.fixed.min_split);
  ReadKeywordArgument(kwargs, "folds", options.folds);
  ReadKeywordArgument(kwargs, "cutoff", options.cutoff);
  ReadKeywordArgument(kwargs, "balanced", options.balanced);
  ReadKeywordArgument(kwargs, "safety", options.safety);
  ReadKeywordArgument(kwargs, "max_leaves", options.max_leaves);
  ReadKeywordArgument(kwargs, "max_bytes", options.max_bytes);
  ReadKeywordArgument(kwargs, "rules_only", options.rules_only);
  ReadKeywordArgument(kwargs, "seed", options.seed);
  ReadKeywordArgument(kwargs, "config_column", options.config_column);
  ReadKeywordArgument(kwargs, "stamp", options.stamp);
  ReadKeywordArgument(kwargs, "prior", prior);
  options.fixed.strategy = ParseEnumOrThrow<Strategy>(strategy);
  options.prior = prior.pointer.get();
  const py::gil_scoped_release gil_release;
  const api::Trained trained = GetValueOrThrow(api::Train(*table.pointer, request));
  return {{trained.model}, ToJsonOrThrow(trained.summary)};
}

const Configuration* GetPointerOrNull(const OptionalConfiguration& old) {
  return old ? old->pointer.get() : nullptr;
}

// Adapts a library function that creates a `T` to return a handle or throw.
template <typename T, typename... Args>
auto WrapFactory(absl::StatusOr<std::shared_ptr<T>> (*create)(Args...)) {
  return [create](Args... args) { return Handle<T>{GetValueOrThrow(create(args...))}; };
}

void DefineInputFunctions(py::module_& module) {
  module.def("make_table", MakeTable);
  module.def("load_table", WrapFactory(api::LoadTable), GilReleaseGuard());
  module.def("make_configuration", [](const api::Settings& settings, bool absent_is_off) {
    return Handle<Configuration>{api::MakeConfiguration(settings, absent_is_off)};
  });
  module.def("load_configuration", WrapFactory(api::LoadConfiguration));
  module.def("load_model", WrapFactory(api::LoadModel));
  module.def("parse_model", [](const py::bytes& bytes) {
    return Handle<Model>{GetValueOrThrow(api::ParseModel(bytes))};
  });
  module.def("serialize", [](const Handle<Model>& model) {
    return py::bytes(GetValueOrThrow(api::SerializeModel(*model.pointer)));
  });
  module.def("select",
             [](const Handle<Model>& model, const std::string& profile, const Strings& limits) {
               return Handle<Model>{GetValueOrThrow(api::Select(*model.pointer, profile, limits))};
             });
  module.def("save", [](const std::string& path, const py::bytes& contents) {
    ThrowIfError(api::Save(path, contents));
  });
}

template <typename Function>
auto CallWithoutGil(Function function) {
  const py::gil_scoped_release gil_release;
  return GetValueOrThrow(function());
}

void DefineQueryFunctions(py::module_& module) {
  using ModelHandle = const Handle<Model>&;
  module.def("check", [](ModelHandle model, const Handle<Configuration>& input,
                         const Waivers& waivers, const OptionalConfiguration& old) {
    return ToJsonOrThrow(GetValueOrThrow(
        api::Check(*model.pointer, *input.pointer, waivers, GetPointerOrNull(old))));
  });
  module.def("predict", [](ModelHandle model, const Handle<Configuration>& input,
                           const Waivers& waivers, const OptionalConfiguration& old) {
    return ToJsonOrThrow(GetValueOrThrow(
        api::Predict(*model.pointer, *input.pointer, waivers, GetPointerOrNull(old))));
  });
  module.def(
      "check_table", [](ModelHandle model, const Handle<Table>& table, const Waivers& waivers) {
        const api::Verdicts results =
            CallWithoutGil([&] { return api::Check(*model.pointer, *table.pointer, waivers); });
        return py::make_tuple(ToArray<int8_t>(results.verdicts), ToArray<int8_t>(results.reasons),
                              ToArray<double>(results.probabilities), results.notes);
      });
  module.def("predict_table", [](ModelHandle model, const Handle<Table>& table,
                                 const Waivers& waivers, const OptionalConfiguration& old) {
    const api::Predictions results = CallWithoutGil([&] {
      return api::Predict(*model.pointer, *table.pointer, waivers, GetPointerOrNull(old));
    });
    return py::make_tuple(results.metrics, ToArray<double>(results.values), results.notes);
  });
  module.def(
      "evaluate",
      [](ModelHandle model, const Handle<Table>& table, const Waivers& waivers) {
        return ToJsonOrThrow(
            GetValueOrThrow(api::Evaluate(*model.pointer, *table.pointer, waivers)));
      },
      GilReleaseGuard());
  module.def(
      "fix",
      [](ModelHandle model, const Handle<Configuration>& input, const Strings& keep,
         int alternatives, const std::string& space, const Waivers& waivers) {
        return ToJsonOrThrow(GetValueOrThrow(
            api::Fix(*model.pointer, *input.pointer, {keep, alternatives, space, waivers})));
      },
      GilReleaseGuard());
  module.def("rules", [](ModelHandle model) { return ToJsonOrThrow(api::Rules(*model.pointer)); });
  module.def("report",
             [](ModelHandle model) { return GetValueOrThrow(api::Report(*model.pointer)); });
  module.def("compile", [](ModelHandle model, const std::string& path, const std::string& emit,
                           const py::dict& input) {
    CompileOptions options = {ParseEnumOrThrow<Emit>(emit)};
    ReadKeywordArgument(input, "namespace", options.name_space);
    ReadKeywordArgument(input, "autoconf", options.autoconf);
    ReadKeywordArgument(input, "all_options", options.all_options);
    ReadKeywordArgument(input, "rules_only", options.rules_only);
    ReadKeywordArgument(input, "estimates", options.estimates);
    return py::bytes(GetValueOrThrow(api::Compile(*model.pointer, options, path)));
  });
}

void DefineModule(py::module_& module) {
  const auto& error = py::register_exception<Error>(module, "Error", PyExc_ValueError);
  py::register_exception<InsufficientData>(module, "InsufficientData", error.ptr());
  const py::class_<Handle<Table>> table(module, "Table");
  const py::class_<Handle<Configuration>> configuration(module, "Configuration");
  const py::class_<Handle<Model>> model(module, "Model");
  py::class_<Waivers>(module, "Waivers").def(py::init<Strings, bool, std::optional<std::string>>());
  module.attr("VERDICTS") = ListEnumNames<Verdict>();
  module.attr("REASONS") = ListEnumNames<Reason>();
  module.def("train", TrainModel);
  DefineInputFunctions(module);
  DefineQueryFunctions(module);
}

}  // namespace
}  // namespace espalier

PYBIND11_MODULE(_native, module) { espalier::DefineModule(module); }
