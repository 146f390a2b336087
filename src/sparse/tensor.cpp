#include "core/format.hpp"
#include "core/geometry.hpp"
#include "sparse/structure.hpp"

namespace gnomon::sparse {
namespace {

std::optional<ConstView> array_at(const Structure& structure, int level, std::optional<Storage> LevelStorage::* which) {
  if (level < 0 || level >= structure.recipe().depth())
    fail<ValueError>("sparse tensor: there is no level {}; {} has {}", level, structure.format.name(),
                     structure.recipe().depth());
  const std::optional<Storage>& array = structure.levels[level].storage.*which;
  return array ? std::optional(array->view()) : std::nullopt;
}

Tensor copied(const Context& context, const Context& target, const Tensor& source) {
  const auto copy_of = [&](const Storage& array) {
    const Array made = empty(target, array.view().dtype(), array.view().shape());
    copy(context, array.view(), made);
    return made;
  };
  const auto structure = std::make_shared<Structure>(*source.structure());
  structure->device = target.device();
  structure->replace_arrays(copy_of);
  return {structure, copy_of(source.values())};
}

}  // namespace

Tensor::Tensor(std::shared_ptr<const Structure> structure, Storage values)
    : structure_(std::move(structure)), values_(std::move(values)) {
  require_on(device(), "sparse tensor", "the array of values", values_.view().spec());
  if (dtype() == Dtype::float4_e2m1x2)
    fail<TypeError>("sparse tensor: the values are {}, which has two in an element", dtype());
  if (stored() != structure_->stored())
    fail<ValueError>("sparse tensor: there are {} values; the levels of {} call for {}", stored(), format().name(),
                     structure_->stored());
}

Tensor::Tensor(const Context& context, const Format& format, const Dims& shape, const std::vector<LevelStorage>& levels,
               Storage values)
    : Tensor(validated(context, format, shape, levels), std::move(values)) {}

Tensor Tensor::coo(const Context& context, const Dims& shape, const std::vector<Storage>& coordinates, Storage values) {
  std::vector<LevelStorage> levels(coordinates.size());
  for (std::size_t i = 0; i < levels.size(); ++i) levels[i].coordinates = coordinates[i];
  return {context, formats::coo(static_cast<int>(shape.size())), shape, levels, std::move(values)};
}

Tensor Tensor::csr(const Context& context, const Dims& shape, Storage positions, Storage columns, Storage values) {
  return {context, formats::named("CSR"), shape, {{}, {std::move(positions), std::move(columns)}}, std::move(values)};
}

Tensor Tensor::csc(const Context& context, const Dims& shape, Storage positions, Storage rows, Storage values) {
  return {context, formats::named("CSC"), shape, {{}, {std::move(positions), std::move(rows)}}, std::move(values)};
}

Tensor Tensor::dense(const Context& context, const Storage& array) {
  const Dims& shape = array.view().shape();
  return {context, formats::dense(static_cast<int>(shape.size())), shape, std::vector<LevelStorage>(shape.size()),
          array};
}

const std::shared_ptr<const Structure>& Tensor::structure() const {
  if (!structure_) fail<ValueError>("the sparse tensor was moved from");
  return structure_;
}

const Format& Tensor::format() const { return structure()->format; }
const Dims& Tensor::shape() const { return structure()->shape; }
Device Tensor::device() const { return structure()->device; }
Dtype Tensor::index_dtype() const { return structure()->index_dtype; }
bool Tensor::is_canonical() const { return structure()->is_canonical; }

std::optional<ConstView> Tensor::positions(int level) const {
  return array_at(*structure(), level, &LevelStorage::positions);
}
std::optional<ConstView> Tensor::coordinates(int level) const {
  return array_at(*structure(), level, &LevelStorage::coordinates);
}

View Tensor::mutable_values() const {
  if (values_.is_const()) fail<ValueError>("sparse tensor: its values are read-only");
  return {const_cast<void*>(values().data()), values().spec()};
}

Tensor copy_to(const Context& context, const Tensor& source) {
  return copied(context.device().is_cpu() && source.device().is_cuda() ? Context::on(source.device()) : context,
                context, source);
}

Tensor to_host(const Context& context, const Tensor& source) { return copied(context, Context::cpu(), source); }

std::string to_string(const Tensor& tensor) {
  return text("{} {} {} with {} stored, {} indices, on {}", tensor.format().name(), tensor.dtype(), tensor.shape(),
              tensor.stored(), tensor.index_dtype(), tensor.device());
}

}  // namespace gnomon::sparse
