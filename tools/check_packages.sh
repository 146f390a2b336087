#!/usr/bin/env bash
# check_packages.sh [sdist|git|fetch]...: installs the last commit as users do, outside the checkout, and uses it.
# Each way is a whole build, which is why CI leaves them out. CXX chooses the compiler.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH PYTHONDONTWRITEBYTECODE VIRTUAL_ENV

new_environment() { "${PYTHON:-python3}" -m venv --clear "$1"; }

# As on a machine with no numeric library of its own.
use_package() {
  awk '/^```python/ { inside = 1; next } /^```/ && inside { exit } inside' "$checkout/README.md" >first.py
  cat >>first.py <<'PYTHON'
from gnomon import linalg, tensor

np.testing.assert_allclose(spectra, np.fft.rfft(x), atol=1e-9)
a = x[:100, :100] + 100 * np.eye(100)
np.testing.assert_allclose(linalg.advanced.matmul(a, linalg.solve(a, a)), tensor.einsum("ji->ij", a.T), atol=1e-9)
PYTHON
  GNOMON_FFTW_LIBRARY=none "$1/bin/python" first.py
  "$1/bin/gnomon" info
  "$1/bin/python" -X importtime -c 'import numpy, gnomon' 2>&1 | tail -n 1
}

by_sdist() {
  git clone --quiet "$checkout" source
  new_environment tools
  tools/bin/pip install --quiet build
  # The wheel is built from the sdist, so this checks both.
  tools/bin/python -m build --outdir "$checkout/dist" source >build.log 2>&1 || { tail -n 40 build.log && false; }
  new_environment user
  user/bin/pip install --quiet "$(realpath "$checkout"/dist/gnomon-*.whl | tail -n 1)"
  use_package user
}

by_git() {
  new_environment user
  user/bin/pip install --quiet "git+file://$checkout"
  use_package user
}

by_fetch() {
  cmake -S "$checkout/tests/install/consumer" -B consumer -G Ninja -DCMAKE_BUILD_TYPE=Release -DGNOMON_REPOSITORY="$checkout"
  cmake --build consumer --parallel "$(nproc)"
  [[ $(consumer/consumer) == $'sum 10\nshare 3\ncaught FileError' ]]
}

(($#)) || set -- sdist git fetch
for way in "$@"; do
  "by_$way"
  echo "check_packages: $way works"
done
