#pragma once

// Checks of a rank's shares, and questions about them.

#include <complex>
#include <gnomon/distributed/distribution.hpp>

namespace gnomon::distributed {

Dims shape_of(std::span<const Indices> indices);

/// Whether every rank that holds anything holds all of an axis.
bool is_whole(const Distribution& distribution, std::size_t axis);

/// Throws ValueError unless it is this rank's share, on its device. Returns what all ranks must have in common.
std::string checked_share(const Communicator& ranks, std::string_view name, const Distributed<Spec>& share);

void require_context(const Communicator& ranks, const Context& context);

/// Throws ValueError unless a view has the dtype, the layout and the device that were planned.
void require_planned(std::string_view name, const Spec& given, const Spec& planned);

/// Dense, with the order of axes in memory that `like` has.
Spec dense_share(const Communicator& ranks, const Distribution& distribution, Dtype dtype, const Spec& like);

/// Collective: an uninitialised array, or an exception on every rank.
Array allocate(const Context& context, const Communicator& ranks, std::string_view operation, const Spec& spec);

/// A copy with the same strides, whatever they are.
Array clone(const Context& context, const ConstView& view);
/// The same in memory that holds the view's byte_range.
View clone_into(const Context& context, const ConstView& view, void* room);

/// c = alpha a + beta c, on this rank.
void add_shares(const Context& context, std::complex<double> alpha, const ConstView& a, std::complex<double> beta,
                const View& c);

inline View writable(const ConstView& view) { return {const_cast<void*>(view.data()), view.spec()}; }

}  // namespace gnomon::distributed
