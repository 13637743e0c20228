# shellcheck shell=bash disable=SC2154
# Downloads another architecture's packages, and source packages, without changing this machine.

# apt_init ARCHITECTURE deb|deb-src [SUITE]: makes ./apt a private state folder, on the machine's
# own mirror.
apt_init() {
	local mirror

	# shellcheck disable=SC2016 # apt expands these
	mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' \
		'Component: main' | sed -n 1p)
	[ -n "$mirror" ] || die "apt has no source for Debian 12 (bookworm)"
	mkdir -p apt/{lists,archives}/partial
	: >apt/status
	echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror ${3:-bookworm} main" \
		>apt/sources.list
	apt_options=(-q -o "APT::Architecture=$1" -o "APT::Architectures=$1"
		-o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::State::Status=$PWD/apt/status"
		-o "Dir::Cache=$PWD/apt" -o "Dir::Etc::SourceList=$PWD/apt/sources.list"
		-o Dir::Etc::SourceParts=/dev/null -o Debug::NoLocking=true
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
	apt-get "${apt_options[@]}" --error-on=any update
}

unpack_debs() {
	local deb

	for deb in "$@"; do
		dpkg-deb -x "$deb" .
	done
	rm -rf apt usr/share
}

# Unpacks these packages of $DEBIAN_ARCH into the current folder.
unpack_packages() {
	apt_init "$DEBIAN_ARCH" deb
	(cd apt && apt-get "${apt_options[@]}" download "$@")
	unpack_debs apt/*.deb
}

# The same, with all that they depend on.
unpack_packages_and_dependencies() {
	apt_init "$DEBIAN_ARCH" deb
	apt-get "${apt_options[@]}" install -y --download-only --no-install-recommends "$@"
	unpack_debs apt/archives/*.deb
}

# Unpacks the upstream source of each package NAME into src/NAME.
unpack_sources() {
	local name

	apt_init "$(dpkg --print-architecture)" deb-src
	(cd apt && apt-get "${apt_options[@]}" source --download-only --only-source "$@")
	for name in "$@"; do
		mkdir -p "src/$name"
		tar -xf apt/"$name"_*.orig.tar.*[z2] -C "src/$name" --strip-components=1
	done
	rm -rf apt
}
