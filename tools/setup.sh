# Sourced by the other tools, from the top of the checkout.

# Install those of the named Debian packages that are missing.
install_packages() {
    missing=""
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q "ok installed" ||
            missing="$missing $package"
    done
    [ -z "$missing" ] && return
    echo "Installing from Debian:$missing"
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
}

# Make a virtual environment on the Python that .python-version names. Debian's own is older, so uv
# looks for one on the PATH, and downloads it if there is none.
make_environment() {
    bootstrap=$(mktemp -d)
    /usr/bin/python3 -m venv "$bootstrap"
    "$bootstrap/bin/pip" install --quiet --disable-pip-version-check uv
    "$bootstrap/bin/uv" run --no-project --python "$(cat .python-version)" python -m venv --clear "$1"
    rm -rf "$bootstrap"
}

# Install the checkout, as the given requirement, into .venv. Done again when pyproject.toml changes.
install_project() {
    stamp=".venv/installed-$( (echo "$1" "$PWD"; cat pyproject.toml .python-version) | sha256sum | cut -c1-16)"
    [ -e "$stamp" ] && return
    echo "Installing homesvc into .venv"
    grep -qs "^version = $(cat .python-version)\." .venv/pyvenv.cfg || make_environment .venv
    .venv/bin/pip install --quiet --disable-pip-version-check uv
    .venv/bin/uv pip install --quiet --no-cache --python .venv --editable "$1"
    touch "$stamp"
}

BOX_PACKAGES="ca-certificates python3 python3-venv espeak-ng libportaudio2"
