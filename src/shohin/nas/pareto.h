// Trade-offs between objectives, in all of which less is better.
#pragma once

#include <span>
#include <vector>

namespace shohin {

using Objectives = std::vector<double>;

/// The positions, in order, of the points that no other dominates: none is as good in every objective and better in
/// one.
std::vector<std::size_t> pareto_front(std::span<const Objectives>);

/// A tenth of their range beyond the worst of the points, of which there is at least one.
Objectives reference_beyond(std::span<const Objectives>);

/// The volume between the points and `reference` that they dominate (Zitzler and Thiele, 1998).
double hypervolume(std::vector<Objectives>, const Objectives& reference);

}  // namespace shohin
