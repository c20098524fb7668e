# What the scripts share. Source it in the project's root.

mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd -P)
tools=$target/tools

fail() {
  echo "$*" >&2
  exit 1
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Installs those of some Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This needs what Debian calls: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *'ok installed' ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_mesa() { need_packages libegl1 libgles2 libegl-mesa0 libgl1-mesa-dri libegl-dev libgles-dev "$@"; }

# need_conda NAME ADVICE PACKAGES: unpacks packages from conda-forge into $tools/NAME, once.
need_conda() {
  local folder=$tools/$1 advice=$2
  shift 2
  [[ $(cat "$folder/packages" 2>/dev/null) == "$*" ]] && return
  command -v micromamba >/dev/null || fail "$advice, or install micromamba and this script will fetch what it needs."
  rm -rf "$folder"
  micromamba create --yes --quiet --no-deps --channel conda-forge --prefix "$folder" "$@"
  echo "$*" >"$folder/packages"
}

# need_npm NAME PACKAGE: unpacks a package from npm into $tools/NAME, once, whatever system it is for.
need_npm() {
  local folder=$tools/$1
  [[ $(cat "$folder/packages" 2>/dev/null) == "$2" ]] && return
  rm -rf "$folder"
  mkdir -p "$folder"
  (cd "$folder" && tar --extract --strip-components 1 --file "$(npm pack --silent "$2")" && rm ./*.tgz)
  echo "$2" >"$folder/packages"
}

# Builds all of the npm package but its addon.
build_package() { (cd bindings/node && npm install --no-audit --no-fund --silent && npx tsc && npm run --silent build:browser); }

# Sets $libraries to a folder with this machine's libraries and programs. After scripts/test, whose
# build this is, it costs nothing. PERCELL_BUILT names such a folder, to use it in place of building.
build_for_host() {
  [[ -n ${PERCELL_BUILT:-} ]] || cargo build --workspace --all-features --lib --bins --examples --tests --locked --quiet
  libraries=$(realpath "${PERCELL_BUILT:-$target/debug}")
}

# Sets $kotlin to the folder of a Kotlin compiler.
need_kotlin() {
  command -v javac >/dev/null || need_packages default-jdk-headless
  kotlin=${KOTLIN_HOME:-$tools/kotlin/libexec/kotlin}
  [[ -n ${KOTLIN_HOME:-} ]] || need_conda kotlin "Set KOTLIN_HOME to a Kotlin compiler of version 2 or later" kotlin=2.3.20
}

# Makes `cross_cargo` a cargo that can build for some targets: the usual one if it has them, or else
# conda-forge's of the same version, which builds their standard libraries from source.
need_rust_for() {
  local triple version
  std_flags=(-Zbuild-std=std,panic_unwind -Zbuild-std-features=panic-unwind)
  [[ $1 != wasm32-* ]] || std_flags=(-Zbuild-std=std,panic_abort -Zbuild-std-features=)
  cross_cargo() { cargo "$1" --target-dir "$target/cross" "${@:2}"; }
  for triple; do
    [[ -d $(rustc --print target-libdir --target "$triple") ]] && continue
    version=$(rustc --version | cut -d' ' -f2)
    need_conda rust "Run \`rustup target add $*\`" \
      "rust=$version" "rust-src=$version" "rust-std-$(rustc --print host-tuple)=$version"
    cross_cargo() {
      PATH=$tools/rust/bin:$PATH RUSTC_BOOTSTRAP=1 cargo "$1" "${std_flags[@]}" --target-dir "$target/cross" "${@:2}"
    }
    break
  done
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
}

# with_apple_sdk NAME COMMAND: runs it with a stand-in for an SDK of Xcode's, such as MacOSX. The parser's
# C is compiled against glibc's headers, so what comes out can be checked, but not linked or shipped.
with_apple_sdk() (
  need_packages clang libc6-dev-arm64-cross libc6-dev-amd64-cross
  export SDKROOT=$target/cross/stand-ins/$1.sdk TARGET_CC=clang TARGET_AR=ar
  mkdir -p "$SDKROOT"
  for triple in aarch64_apple_{ios,darwin} x86_64_apple_darwin; do
    export "CFLAGS_$triple=-isystem /usr/${triple%%_apple*}-linux-gnu/include -U__nonnull -DHAVE_ENDIAN_H"
  done
  "${@:2}"
)

# Makes `wasm_cargo` a cargo for the WebAssembly module. The parser is C, which needs clang.
need_wasm() {
  command -v clang >/dev/null || need_packages clang
  command -v llvm-ar >/dev/null || need_packages llvm
  need_rust_for wasm32-unknown-unknown
  local manifest
  manifest=$(cargo metadata --locked --format-version 1 --filter-platform wasm32-unknown-unknown |
    sed 's|\\\\|/|g' | grep -o '"manifest_path":"[^"]*/tree-sitter-language-[^"]*"' | cut -d'"' -f4)
  export CC_wasm32_unknown_unknown=clang AR_wasm32_unknown_unknown=llvm-ar
  export CFLAGS_wasm32_unknown_unknown=-I${manifest%/*}/wasm/include
  wasm_cargo() (
    # Where the standard library is built too, leaving out the messages of panics makes the module 6% smaller.
    if [[ " $* " == *' --profile web '* && ! -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]]; then
      std_flags=(-Zbuild-std=std,panic_abort -Zbuild-std-features=optimize_for_size)
      export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS='-Zlocation-detail=none -Zunstable-options -Cpanic=immediate-abort'
    fi
    cross_cargo "$1" --package percell-wasm --target wasm32-unknown-unknown --locked "${@:2}"
  )
}

# with_swift COMMAND: runs it where there is a `swift`. Debian 12 has none, so failing that it runs
# in a chroot of Debian 13, of 3 GB, in which the project is where it is outside.
with_swift() {
  if command -v swift >/dev/null; then
    "$@"
    return
  fi
  local root=$tools/swift
  if [[ ! -e $root/ready ]]; then
    command -v apt-get >/dev/null || fail "Install Swift 5.9 or later."
    need_packages debootstrap
    as_root debootstrap --variant=minbase trixie "$root" >/dev/null
    as_root chroot "$root" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      swiftlang swiftlang-dev libc6-dev libstdc++-14-dev libegl1 libgles2 libegl-mesa0 libgl1-mesa-dri >/dev/null
    as_root touch "$root/ready"
  fi
  # The mounts are this command's alone, and end with it.
  as_root unshare --mount bash -c '
    set -e
    root=$1 project=$2 target=$3
    shift 3
    for folder in "$project" "$target"; do mount --mkdir --bind "$folder" "$root$folder"; done
    mount --rbind /dev "$root/dev"
    mount -t proc proc "$root/proc"
    exec chroot "$root" env --chdir "$project" "$@"' - "$(realpath "$root")" "$PWD" "$target" "$@"
}
