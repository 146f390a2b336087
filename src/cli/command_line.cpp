// The program's command line. It is the only file to include CLI11, which is slow to compile.

#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>
#include <gnomon/sparse.hpp>
#include <map>

#include "fft_command.hpp"
#include "print.hpp"
#include "solve_command.hpp"

namespace gnomon::cli {
namespace {

enum ExitStatus : std::uint8_t { success, failure, misuse };

Dims parse_axes(std::string_view list) {
  Dims axes;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t stop = std::min(list.find(',', start), list.size());
    std::int64_t axis = 0;
    const auto [end, error] = std::from_chars(list.data() + start, list.data() + stop, axis);
    if (error != std::errc{} || end != list.data() + stop) {
      throw ValueError("got '" + std::string(list) + "'; expected integers between commas, such as -1 or 0,2");
    }
    axes.push_back(axis);
    start = stop + 1;
  }
  return axes;
}

std::string parse_path(const std::string& path) {
  if (path.empty()) throw ValueError("the file's name is empty");
  return path;
}

template <class Value>
auto one_of(std::map<std::string, Value> choices) {
  return [choices = std::move(choices)](const std::string& word) {
    if (const auto found = choices.find(word); found != choices.end()) return found->second;
    std::string names;
    for (const auto& choice : choices) names += (names.empty() ? "" : ", ") + choice.first;
    throw ValueError("got '" + word + "'; expected one of " + names);
  };
}

/// Adds an option whose one word `parse` turns into `value`, or refuses with ValueError.
template <class Value, class Parse>
CLI::Option* add(CLI::App& command, const std::string& names, const std::string& word_name, Value& value, Parse parse,
                 const std::string& help) {
  const auto store = [names, &value, parse](const std::string& word) {
    try {
      value = parse(word);
    } catch (const ValueError& error) {
      throw CLI::ValidationError(names, error.what());
    }
  };
  return command.add_option_function<std::string>(names, store, help)->type_name(word_name);
}

void add_fft(CLI::App& program, FftRequest& request) {
  using enum fft::ConvolveMode;
  using enum fft::Norm;
  const auto norms =
      one_of<fft::Norm>({{"backward", backward}, {"ortho", ortho}, {"forward", forward}, {"none", none}});
  const auto modes = one_of<fft::ConvolveMode>({{"full", full}, {"same", same}, {"valid", valid}});

  CLI::App& command = *program.add_subcommand("fft", "Transform, filter or convolve the array in a .npy file");
  add(command, "input", "IN.npy", request.input, parse_path, "The array")->required();
  add(command, "-o,--output", "OUT.npy", request.output, parse_path, "The result; it may replace the input")
      ->required();
  add(command, "--axes", "A,B,...", request.axes, parse_axes, "The axes to work along; -1 is the last (default: all)");
  auto* inverse = command.add_flag("--inverse", request.inverse, "Transform back");
  auto* norm = add(command, "--norm", "NORM", request.norm, norms, "Scaling: backward (default), ortho, forward, none");
  auto* filter = add(command, "--filter", "H.npy", request.filter, parse_path,
                     "Multiply the spectrum by H and transform back; real input has half a spectrum");
  auto* convolve = add(command, "--convolve", "K.npy", request.kernel, parse_path, "Convolve with the kernel K");
  auto* mode = add(command, "--mode", "MODE", request.mode, modes, "The part to keep: full (default), same, valid");
  add(command, "--device", "DEVICE", request.device, Device::parse, "cpu (default), cuda or cuda:N");
  command.add_flag("--describe", request.describe, "Also print the plan");

  filter->excludes(inverse, norm, convolve);
  convolve->excludes(inverse, norm);
  mode->needs(convolve);
  command.callback([&request] {
    if (request.describe && request.output == "/dev/stdout") {
      throw CLI::ValidationError("--describe", "the plan would mix with the result on standard output");
    }
    run_fft(request);
  });
}

/// True also for two names of a file that is yet to be.
bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code absent;
  if (one.empty() || other.empty()) return false;
  const auto resolved = [&](const std::string& path) {
    return weakly_canonical(std::filesystem::absolute(path), absent);
  };
  return std::filesystem::equivalent(one, other, absent) || (resolved(one) == resolved(other) && !absent);
}

void add_solve(CLI::App& program, SolveRequest& request) {
  using enum sparse::MatrixType;
  using enum sparse::MatrixView;
  const auto types = one_of<sparse::MatrixType>(
      {{"general", general}, {"symmetric", symmetric}, {"hermitian", hermitian}, {"spd", spd}, {"hpd", hpd}});
  const auto views = one_of<sparse::MatrixView>({{"full", full}, {"lower", lower}, {"upper", upper}});

  CLI::App& command = *program.add_subcommand("solve", "Solve a sparse system, and check the answer");
  add(command, "matrix", "A.mtx", request.matrix, parse_path, "A Matrix Market file, plain or gzip")->required();
  add(command, "right-side", "B", request.right_side, parse_path, "A .npy or .mtx file (default: ones)");
  add(command, "-o,--output", "X", request.output, parse_path, "The solution: .mtx if it is so named, else .npy")
      ->required();
  add(command, "--type", "TYPE", request.options.type, types, "general (default), symmetric, hermitian, spd or hpd");
  add(command, "--view", "VIEW", request.options.view, views, "What to read of it: full (default), lower or upper");
  command.add_flag("--transpose", request.transpose, "Solve with the transpose");
  add(command, "--ordering", "FILE", request.ordering, parse_path, "Use an ordering that was saved");
  add(command, "--save-ordering", "FILE", request.saved_ordering, parse_path, "Save the ordering");
  add(command, "--device", "DEVICE", request.device, Device::parse, "cpu (default), cuda or cuda:N");
  command.add_option("--provider", request.options.provider, "Force klu or mumps");
  command.callback([&request] {
    for (const std::string& other : {request.matrix, request.ordering, request.saved_ordering}) {
      if (is_same_file(request.output, other))
        throw CLI::ValidationError("--output", "it is the same file as " + other);
    }
    if (request.output == "/dev/stdout")
      throw CLI::ValidationError("--output", "the solution would mix with the report");
    if (is_same_file(request.saved_ordering, request.matrix) ||
        is_same_file(request.saved_ordering, request.right_side))
      throw CLI::ValidationError("--save-ordering", "it would replace an input");
    run_solve(request);
  });
}

struct SpyRequest {
  std::string input;
  std::string output;
  sparse::SpyOptions options;
};

void add_spy(CLI::App& program, SpyRequest& request) {
  CLI::App& command = *program.add_subcommand("spy", "Draw where the entries of a sparse matrix or tensor are");
  add(command, "input", "IN.mtx", request.input, parse_path, "A Matrix Market or .tns file, plain or gzip")->required();
  add(command, "-o,--output", "OUT.png", request.output, parse_path, "The picture")->required();
  command.add_option("--size", request.options.size, "The most pixels along a side (default: 800)")
      ->check(CLI::Range(16, 8192));
  command.add_option("--angle", request.options.angle, "For three axes: the degrees to turn by (default: 30)");
  command.callback([&request] {
    if (is_same_file(request.input, request.output))
      throw CLI::ValidationError("--output", "the picture would replace the matrix");
    if (const auto kind = std::filesystem::path(request.output).extension();
        !kind.empty() && kind != ".png" && kind != ".PNG")
      throw CLI::ValidationError("--output", "the picture is a PNG, so its name must end in .png");
    const Array picture = sparse::spy(Context::cpu(), sparse::read(request.input), request.options);
    sparse::write_png(request.output, picture);
  });
}

ExitStatus report(ExitStatus status, std::string message) {
  std::ranges::replace(message, '\n', ' ');
  std::cerr << "gnomon: error: " << message << (status == misuse ? " (see --help)\n" : "\n");
  return status;
}

ExitStatus run(int count, const char* const* words) {
  CLI::App program("Planned, checked math on the CPU and the GPU", "gnomon");
  program.set_version_flag("--version", "gnomon " + std::string(version()));
  program.require_subcommand(0, 1);
  program.add_subcommand("info", "Show the devices, the libraries and the caches")->callback([] {
    print(describe_runtime());
  });
  FftRequest fft_request;
  add_fft(program, fft_request);
  SolveRequest solve_request;
  add_solve(program, solve_request);
  SpyRequest spy_request;
  add_spy(program, spy_request);
  try {
    program.parse(count, words);
    return program.get_subcommands().empty() ? report(misuse, "expected a command: info, fft, solve or spy") : success;
  } catch (const CLI::Success& help) {
    program.exit(help);
    return success;
  } catch (const CLI::ParseError& error) {
    return report(misuse, error.what());
  }
}

}  // namespace

int run_program(int count, const char* const* words) {
  try {
    return run(count, words);
  } catch (const std::exception& error) {
    return report(failure, error.what());
  }
}

}  // namespace gnomon::cli
