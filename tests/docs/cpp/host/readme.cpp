EXAMPLE(first_transform) {
  // block: gnomon::fft::fft(
  EXPECT(spectra.shape() == gn::Dims{1000, 4096} && spectra.dtype() == gn::Dtype::complex64);
  EXPECT(holds(spectra.sliced(0, 999, 1), {0}));
}
