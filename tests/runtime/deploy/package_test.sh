#!/usr/bin/env bash
# Installs the build that is named, checks what the runtime holds and needs, and links C programs outside the tree to it.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/../../..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$1" --prefix "$scratch/first" >/dev/null
cd "$scratch"
mv first moved
shared=$(find "$PWD/moved" -name libshohin_rt.so)
libraries=${shared%/*}

# Fails if the command prints anything.
none() {
  local problem=$1 found
  shift
  found=$("$@" || true)
  [[ -z $found ]] || { echo "$problem: $found" >&2 && exit 1; }
}

strip -o stripped.so "$shared"
size=$(stat -c %s stripped.so)
echo "The stripped library has $size bytes."
((size <= 1500000))

readelf -d "$shared" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' >needed
grep -q libc.so needed
none "It needs more than the compiler's runtimes" grep -Ev '^(lib(c|m|stdc\+\+|gcc_s|gomp|pthread)\.so|ld-linux)' needed

grep -oE '^[a-z].* shohin_[a-z_]+\(' moved/include/shohin.h | grep -oE 'shohin_[a-z_]+\(' | tr -d '(' | sort >declared
nm -D --defined-only "$shared" | awk '{ print $3 }' | sort | diff declared -
nm -g --defined-only "$libraries/libshohin_rt.a" | awk 'NF == 3 { print $3 }' | sort | diff declared -

# Each of these names must be in the command-line tool, or its absence from the runtime would prove nothing.
nm -C "$shared" >runtime.symbols
nm -C moved/bin/shohin >tool.symbols
for name in make_training_backend correlate_transposed '::maximum_gradient(' Optimizer cblas_ stbi_ google::protobuf; do
  grep -qF "$name" tool.symbols || { echo "The tool has no $name" >&2 && exit 1; }
  none "The runtime holds what only training needs" grep -F -m1 "$name" runtime.symbols
done

cp "$root/examples/classify.c" .
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(shohin 0.1 REQUIRED)
foreach(library rt rt_static)
  add_executable(with_${library} classify.c)
  target_link_libraries(with_${library} PRIVATE shohin::${library})
endforeach()
END
cmake -B . -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved" >/dev/null
cmake --build . >/dev/null
export PKG_CONFIG_PATH=$libraries/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs shohin)"
cc -std=c99 -pedantic-errors classify.c "${flags[@]}" -Wl,-rpath,"$libraries" -o with_pkg_config
read -ra flags <<<"$(pkg-config --cflags --libs --static shohin)"
cc -static classify.c "${flags[@]}" -o with_pkg_config_static 2>/dev/null # libgomp warns about dlopen.

moved/bin/shohin train builtin:digits --model resnet9:0.05 --epochs 1 --out run >/dev/null 2>&1
{ printf 'P6 3 2 255\n' && head -c 18 classify.c; } >photo.ppm
label=$(moved/bin/shohin predict run photo.ppm | awk 'END { print $3 }')
for program in with_*; do "./$program" run/model.safetensors photo.ppm | grep "^class: $label "; done

# The installed tool finds the installed library.
moved/bin/shohin export run --bundle bundle
cmp bundle/libshohin_rt.a "$libraries/libshohin_rt.a"
