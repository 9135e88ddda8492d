#!/usr/bin/env bash
# Windows Python on Linux, for `make test-windows`. All but Debian's packages goes in .venv/windows.
#   tests/wine.sh set-up           installs it, or brings its packages up to date
#   tests/wine.sh python ARGUMENTS runs it
set -euo pipefail
cd "$(dirname "$0")/.."
here=$PWD/.venv/windows
version=3.11

export WINEPREFIX=$here/prefix WINEDEBUG=-all
# NumPy needs Microsoft's own C library. A crash must not wait for a debugger, and Wine must not
# offer to download .NET or a browser, or add to the desktop's menus.
export WINEDLLOVERRIDES='ucrtbase=n,b;winedbg.exe,mscoree,mshtml,winemenubuilder.exe=d'
export WINEPATH="Z:$here/python;Z:$here/python/Library/bin"
# Wine 8 claims to make a symbolic link, and makes none. Windows' sockets wait 24 days at most.
export HF_HUB_DISABLE_SYMLINKS=1
[ "${HF_HUB_ETAG_TIMEOUT:-0}" -le 2000000 ] || HF_HUB_ETAG_TIMEOUT=2000000

refuse() {
    echo "$*" >&2
    exit 1
}

get_tools() {
    [ "$(uname -sm)" = "Linux x86_64" ] || refuse "This needs Linux on x86-64, to run Wine."
    command -v micromamba >/dev/null || refuse "This needs micromamba, to fetch Windows Python." \
        "Install it (it is one file; see \"Micromamba Installation\" in Mamba's manual, or run" \
        "\`conda install -c conda-forge micromamba\`), put it on the PATH, and try again."
    command -v wine >/dev/null && command -v x86_64-w64-mingw32-ld >/dev/null && return
    local packages=(wine wine64 binutils-mingw-w64-x86-64)
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || refuse "This needs Wine and MinGW's" \
        "linker. On Debian or Ubuntu: sudo apt-get install ${packages[*]}"
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

# Libraries written in Rust take their random numbers from a library that Wine 8 lacks.
add_bcryptprimitives() {
    local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [ -e "$library" ] && return
    printf '%s\n' 'LIBRARY bcryptprimitives.dll' EXPORTS \
        'ProcessPrng = advapi32.SystemFunction036' >"$here/forward.def"
    x86_64-w64-mingw32-as -o "$here/empty.o" /dev/null
    x86_64-w64-mingw32-ld --shared -e 0 -o "$library" "$here/empty.o" "$here/forward.def"
}

# Python's clock ticks 64 times a second on Windows, but is fine under Wine. That would hide
# faults of ours, and Dask, which waits to see the same time twice, would never start.
coarsen_clock() {
    cat >"$here/env/Lib/site-packages/sitecustomize.py" <<'END'
import time

TICK, fine = 15_625_000, time.time_ns
time.time_ns = lambda: fine() // TICK * TICK
time.time = lambda: fine() // TICK * TICK / 1e9
END
}

# Python gets pipes, which Wine always takes. Wine's own services may keep them open after it ends.
windows() {
    true | wine "$@" > >(cat) 2>&1
}

set_up() {
    get_tools
    if [ ! -e "$here/env/Scripts/python.exe" ]; then
        rm -rf "$here"
        mkdir -p "$here"
        local conda=(micromamba create --yes --quiet --override-channels --channel conda-forge)
        "${conda[@]}" --prefix "$here/python" --platform win-64 "python=$version"
        .venv/bin/pip install --quiet --target "$here/uv" uv
        windows wineboot --init
        windows winecfg -v win10
        add_bcryptprimitives
        windows "$here/python/python.exe" -m venv --without-pip "Z:$here/env"
    fi
    # pip would choose the dependencies for Linux, whichever platform's wheels it was asked for.
    "$here/uv/bin/uv" pip install --quiet --python .venv/bin/python --only-binary :all: \
        --python-platform x86_64-pc-windows-msvc --python-version "$version" \
        --target "$here/env/Lib/site-packages" \
        --requirements pyproject.toml --extra dask --extra tensorflow hypothesis onnxruntime pytest
    coarsen_clock
}

case ${1-} in
set-up) set_up ;;
python) windows "$here/env/Scripts/python.exe" "${@:2}" ;;
*) refuse "Usage: tests/wine.sh set-up | python ARGUMENTS" ;;
esac
