#!/usr/bin/env bash
# Builds kaldifeat from its PyPI source package, for the torch that is installed, and installs it.
# Needs CMake, make, a C++20 compiler and Python's headers, and a few minutes. Run it again after changing torch.
#
# Usage: utils/install_kaldifeat.sh
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

version=1.24
pybind11_version=3.0.4

bash "$LEITAI_ROOT/utils/setup.sh"
if python3 -c 'import kaldifeat' 2>/dev/null; then
  echo "kaldifeat is installed and matches this torch."
  exit 0
fi
for tool in cmake make c++; do
  command -v "$tool" >/dev/null || die "building kaldifeat needs '$tool'; on Debian: apt-get install cmake build-essential"
done

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
python3 -m pip install --quiet --target "$build/tools" "pybind11==$pybind11_version" setuptools wheel
export PYTHONPATH=$build/tools:$PYTHONPATH
python3 -m pip download --quiet --no-deps --no-binary kaldifeat --no-build-isolation --dest "$build" "kaldifeat==$version"
tar -xf "$build/kaldifeat-$version.tar.gz" -C "$build"

# kaldifeat would download a pybind11 too old for this torch. It gets an empty project instead, and pip's copy.
mkdir "$build/nothing"
touch "$build/nothing/CMakeLists.txt"
echo "find_package(pybind11 CONFIG REQUIRED PATHS \"$(python3 -m pybind11 --cmakedir)\" NO_DEFAULT_PATH)" \
  >"$build/pybind11.cmake"

# A unity build parses torch's headers three times, not twenty.
# The last setting puts libkaldifeat_core.so where the extension module looks for it.
KALDIFEAT_CMAKE_ARGS="-DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20 -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
  -DPYTHON_EXECUTABLE=$(printf %q "$(command -v python3)") \
  -DFETCHCONTENT_FULLY_DISCONNECTED=ON -DFETCHCONTENT_SOURCE_DIR_PYBIND11=$build/nothing \
  -DCMAKE_PROJECT_kaldifeat_INCLUDE=$build/pybind11.cmake -DCMAKE_INSTALL_LIBDIR=lib" \
  KALDIFEAT_MAKE_ARGS="-j$(cpu_count)" \
  python3 -m pip install --quiet --no-deps --no-build-isolation --no-cache-dir --force-reinstall "$build/kaldifeat-$version"

python3 -c 'import kaldifeat; print("kaldifeat", kaldifeat.__version__, "is installed.")'
