# shellcheck shell=bash
# Sourced by the other scripts: installs what a build needs and moves to the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1
export PATH="$HOME/.cargo/bin:$PATH"

orb_packages=(fonts-dejavu-core libgl1 libgl1-mesa-dri libx11-6 libxi6 libxkbcommon0)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
install_debian_packages() {
    local package missing=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

rust_is_current() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    found=$(rustc --version 2>/dev/null | cut -d' ' -f2)
    command -v cargo >/dev/null && printf '%s\n' "$wanted" "$found" | sort -C -V
}

install_rust() {
    if command -v rustup >/dev/null; then
        rustup toolchain install stable --profile default
        export RUSTUP_TOOLCHAIN=stable
    elif command -v brew >/dev/null; then
        brew install rust
    elif apt-cache show rustc-web >/dev/null 2>&1; then
        install_debian_packages rustc-web cargo-web rustfmt-web
    else
        curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
    fi
}

if command -v apt-get >/dev/null; then
    install_debian_packages build-essential ca-certificates clang cmake curl espeak-ng \
        libasound2-dev libasound2-plugins libclang-dev pkg-config python3-pip \
        libegl-dev libgbm-dev libpipewire-0.3-dev libwayland-dev libxcb-randr0-dev libxcb1-dev
    # The orb loads these as it starts.
    if [ -n "${DISPLAY:-}" ]; then install_debian_packages "${orb_packages[@]}"; fi
elif command -v brew >/dev/null; then
    for tool in cmake espeak-ng python3; do
        command -v "$tool" >/dev/null || brew install "$tool"
    done
else
    for tool in c++ clang cmake espeak-ng pkg-config python3; do
        command -v "$tool" >/dev/null || {
            echo "Lantern needs $tool: install it, with pip and ALSA's headers, then run this again." >&2
            exit 1
        }
    done
fi

rust_is_current || install_rust >&2
rust_is_current || {
    echo "Lantern needs a newer Rust than this machine has: install the current one with rustup." >&2
    exit 1
}

# The build is tuned to this processor, so each kind of processor gets its own folder.
processor=$(rustc --print cfg -C target-cpu=native | cksum | cut -d' ' -f1)
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/lantern-build/$processor}"
