#!/usr/bin/env bash
# Packages a finished build as a .deb: deb.sh BUILD_DIRECTORY OUTPUT_DIRECTORY
set -euo pipefail

build_directory=$(realpath "$1")
output_directory=$(realpath "$2")
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
root=$temp_directory/debian/espalier

# Installed files refer to each other by relative paths, so any prefix can be moved to /usr.
meson install -C "$build_directory" --no-rebuild --strip --quiet --destdir "$temp_directory/installed"
mkdir -p "$root/DEBIAN"
program=$(find "$temp_directory/installed" -path '*/bin/espalier')
mv "${program%/bin/espalier}" "$root/usr"
rm -rf "$root"/usr/lib/python3*
install -Dm644 "$(dirname "$0")/../LICENSE" "$root/usr/share/doc/espalier/copyright"

cd "$temp_directory"
printf 'Source: espalier\n\nPackage: espalier\nArchitecture: any\n' >debian/control
depends=$(dpkg-shlibdeps --ignore-missing-info -O "$root/usr/bin/espalier" 2>/dev/null)
cat >"$root/DEBIAN/control" <<END
Package: espalier
Version: $("$root/usr/bin/espalier" --version | grep -o '[0-9][0-9.]*')
Architecture: $(dpkg --print-architecture)
Maintainer: The Espalier project
Section: devel
Priority: optional
Depends: ${depends#shlibs:Depends=}
Suggests: libabsl-dev, libprotobuf-dev
Description: learns which configurations meet a budget
 Espalier learns from measured configurations which ones meet a budget, such as a
 firmware's size, and checks others at build time or on a device.
END
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
dpkg-deb --root-owner-group --build "$root" "$output_directory"
