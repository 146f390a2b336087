// Two ranks have a row each, and the solution is (1, 2). The sparse solver runs on CPUs alone.
CPU_EXAMPLE(solvers) {
  const auto ranks = gn::distributed::from_mpi(MPI_COMM_WORLD);
  const bool first = ranks.rank() == 0;
  const auto distribution = gn::distributed::Distribution::slabs({2, 2}, 2);
  const auto parts = gn::distributed::Distribution::slabs({2}, 2);
  using Share = gn::distributed::Distributed<gn::Array>;
  const Share a(filled(context, {1, 2}, {first ? 2.0 : 1.0, first ? 1.0 : 3.0}), distribution);
  const Share b(filled(context, {1}, {first ? 4.0 : 7.0}), parts), &f = b, u(filled(context, {1}, {0}), parts);
  const auto rows = gn::sparse::Tensor::dense(context, a.local);
  // block: gd::SparseSolver
  EXPECT(holds(x.local, {first ? 1.0 : 2.0}) && holds(u.local, {first ? 1.0 : 2.0}));
}
