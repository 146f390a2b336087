EXAMPLE(transform) {
  // block: gd::from_mpi(
  EXPECT(spectrum.distribution == slabs && spectrum.local.shape() == slabs.local_shape(ranks.rank()));
}
