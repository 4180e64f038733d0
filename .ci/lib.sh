# What the scripts in .ci share. Source it from the repository root.
# It gives each script a scratch folder, $tmp, and on exit removes it and stops what `background` started.
# shellcheck shell=bash

cache=$PWD/.ci/cache
mkdir -p "$cache"
tmp=$(mktemp -d)
started=()

finish() {
	if ((${#started[@]})); then
		kill "${started[@]}" 2>/dev/null || true
		wait "${started[@]}" 2>/dev/null || true
	fi
	rm -rf "$tmp"
}
trap finish EXIT

die() {
	echo "$0: $*" >&2
	exit 1
}

# modules lists the folders of the repository's Go modules.
modules() {
	git ls-files go.mod '*/go.mod' ':!*/testdata/*' | xargs -n1 dirname
}

# conda_program FOLDER SPEC PROGRAM installs a conda-forge package once and puts it on PATH.
conda_program() {
	if [[ ! -x $cache/$1/bin/$3 ]]; then
		command -v micromamba >/dev/null || die "$3 ($2) is missing: install it, or micromamba to fetch it"
		rm -rf "${cache:?}/$1"
		micromamba create -q -y -p "$cache/$1" -c conda-forge "$2"
	fi
	export PATH=$cache/$1/bin:$PATH
}

# need_node puts Node 22 or later on PATH.
need_node() {
	local major
	major=$(node -p 'parseInt(process.versions.node)' 2>/dev/null) || major=0
	((major >= 22)) || conda_program node22 nodejs=22 node
}

# need_redis puts redis-server (Valkey's, unless one is installed) on PATH.
need_redis() {
	command -v redis-server >/dev/null || conda_program valkey valkey-server redis-server
}

# need_nginx puts nginx on PATH.
need_nginx() {
	command -v nginx >/dev/null || conda_program nginx nginx nginx
}

# npm_install FOLDER PACKAGE@VERSION... installs packages once into $cache/FOLDER/node_modules.
npm_install() {
	local dir=$cache/$1
	shift
	[[ $(cat "$dir/installed" 2>/dev/null) == "$*" ]] && return
	rm -rf "$dir"
	npm install --prefix "$dir" --silent --no-audit --no-fund --no-package-lock --ignore-scripts "$@"
	echo "$*" >"$dir/installed"
}

# isolated COMMAND... runs a command in a network namespace that has only loopback. Download and build first.
isolated() {
	local unshare=(unshare --net)
	"${unshare[@]}" true 2>/dev/null || unshare=(unshare --net --map-root-user)
	"${unshare[@]}" true || die "cannot make a network namespace"
	command -v ip >/dev/null || die "ip is missing: install iproute2"
	"${unshare[@]}" bash -c 'ip link set lo up && exec "$@"' isolated "$@"
}

# background NAME COMMAND... starts a command, with its output in $tmp/NAME.log.
background() {
	"${@:2}" >"$tmp/$1.log" 2>&1 &
	started+=($!)
}

# await_port PORT waits up to ten seconds for a listener on loopback.
await_port() {
	for _ in {1..200}; do
		(: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null && return
		sleep 0.05
	done
	tail -n 20 "$tmp"/*.log >&2
	die "nothing listens on port $1"
}

# add_go_flags FLAG... passes flags to every later go command, after those that it gets already.
add_go_flags() {
	GOFLAGS="$(go env GOFLAGS)$(printf " '%s'" "$@")"
	export GOFLAGS
}

# compile_quickly PATTERN... nearly halves the work of compiling those packages: no inlining, no debugging
# information, and one thread for each.
compile_quickly() {
	local pattern
	for pattern; do
		add_go_flags "-gcflags=$pattern=-l -dwarf=false -c=1"
	done
}

# race_test ARGUMENT... is go test under the race detector.
race_test() (
	compile_quickly all
	go test -race "$@"
)
