#include <gnomon/jit.hpp>

#include "core/format.hpp"
#include "cuda/jit.hpp"

namespace gnomon::jit {
namespace {

// The compiler spells out a kernel's parameters for us, as the numbers in the symbol of an instance of a variable.
// Each is eight times the size, plus the Parameter::Kind. The names avoid those that a user's macros might have.
constexpr const char* parameter_probe = R"(
template <class Gnomon> constexpr int gnomon_kind = !__is_class(Gnomon) && !__is_union(Gnomon) && !__is_enum(Gnomon);
template <> constexpr int gnomon_kind<float> = 2;
template <> constexpr int gnomon_kind<double> = 2;
template <class Gnomon> constexpr int gnomon_kind<Gnomon*> = 3;
template <class Gnomon> constexpr int gnomon_kind<const Gnomon*> = gnomon_kind<Gnomon*>;
template <> constexpr int gnomon_kind<float*> = 4;
template <> constexpr int gnomon_kind<double*> = 5;
template <int...> __device__ char gnomon_list;
template <class... Gnomon> constexpr auto gnomon_list_of(void (*)(Gnomon...)) {
  return &gnomon_list<8 * int{sizeof(Gnomon)} + gnomon_kind<Gnomon>...>;
}
)";

std::vector<Parameter> parameters_in(const std::string& symbol) {
  std::vector<Parameter> parameters;
  for (std::size_t at = symbol.find("Li"); at != std::string::npos; at = symbol.find("Li", at + 1)) {
    const std::size_t code = std::stoul(symbol.substr(at + 2));
    parameters.push_back({static_cast<Parameter::Kind>(code % 8), code / 8});
  }
  return parameters;
}

void check_option(const std::string& option) {
  const auto refuse = [&](std::initializer_list<std::string_view> starts, std::string_view why) {
    if (std::ranges::any_of(starts, [&](std::string_view start) { return option.starts_with(start); }))
      fail<ValueError>("jit: options has \"{}\", but {}", option, why);
  };
  // The kernel cache would not notice a change to what these bring in.
  refuse({"-I", "--include-path"}, "folders belong in include_folders");
  refuse({"-include", "--pre-include"}, "the code must #include its headers");
  refuse({"-arch", "--gpu-architecture"}, "the architecture is the GPU's, or compile's argument");
  refuse({"-dlto", "--dlink-time-opt", "-dc", "--device-c", "-rdc=true", "--relocatable-device-code=true"},
         "the code is not linked afterwards");
}

}  // namespace

Binary compile(const Source& source, int architecture) {
  if (source.name.empty()) fail<ValueError>("jit: name is empty; it must be that of a __global__ function");
  if (source.code.find('\0') != std::string::npos) fail<ValueError>("jit: the code of {} has a null byte", source.name);
  std::ranges::for_each(source.options, check_option);
  cuda::CompiledProgram compiled =
      cuda::compile_program({.code = source.code + "\n" + parameter_probe,
                             .options = source.options,
                             .include_folders = source.include_folders,
                             .expressions = {source.name, text("gnomon_list_of({})", source.name)}},
                            architecture);
  return {std::move(compiled.cubin), compiled.symbols.at(0), parameters_in(compiled.symbols.at(1))};
}

}  // namespace gnomon::jit
