# What start.sh and clean.sh share. Both run under any POSIX sh, with $mark set.
# A line that begins with $mark is for the laptop, and any other is noise.

say() { printf '\n%s %s\n' "$mark" "$*"; }
fail() { say fail "$@"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }
needs() { for tool; do have "$tool" || fail tool "$tool"; done; }

# The worker inherits the login's PATH and umask, not ours.
login_path=$PATH login_umask=$(umask)
PATH=/usr/bin:/bin:$PATH
umask 077
needs id ls uname
uid=$(id -u)

# locate KIND sets $place to our folder of that kind, and $base to the one that holds it.
locate() {
	case $1 in
	home) base=${HOME-} ;;
	runtime) base=${XDG_RUNTIME_DIR-} ;;
	*) base=$1 ;;
	esac
	place=${base%/}/bulkhead-airgap-$uid
	[ "$1" = home ] && place=${base%/}/.bulkhead-airgap
	case $base in /*) [ -d "$base" ] ;; *) false ;; esac
}
# Those that outlast a logout come first.
kinds='home /var/tmp /tmp runtime /dev/shm'

# inspect sets $mode and $owner to those of the file $1.
inspect() {
	listing=$(ls -ldnL "$1" 2>/dev/null)
	set -f
	set -- $listing
	set +f
	mode=${1-} owner=${3-}
}

ours() { [ ! -L "$place" ] && [ -d "$place" ] && [ -O "$place" ]; }

# private succeeds if no other user can have put anything in $place, or can swap it. If not, $why says why.
private() {
	why='is a link, or belongs to another user'
	ours || return
	why='is in a folder where another user can replace it'
	inspect "$base"
	case $owner in 0 | "$uid") ;; *) return 1 ;; esac
	case $mode in d???????w[!tT]*) return 1 ;; esac
	why='can be written by other users'
	inspect "$place"
	case $mode in
	drwx--[-S]---*) ;;
	d????-??-*) chmod 700 "$place" ;;
	*) false ;;
	esac
}

# rooted succeeds if only root can change the file $1 and the folders above it.
rooted() {
	for at in "$1" "$(readlink -f "$1" 2>/dev/null)"; do
		while [ -n "$at" ]; do
			inspect "$at"
			case $owner:$mode in 0:?????-??-*) ;; *) return 1 ;; esac
			at=${at%/*}
		done
	done
}

# installed ARCH lists where an administrator may have put the worker.
installed() {
	list=
	for prefix in /usr/local /usr /opt/bulkhead; do
		list="$list $prefix/bin/bulkhead-worker $prefix/lib/bulkhead/bulkhead-worker-linux-$1"
	done
}

case $(uname -sm) in
'Linux x86_64') arch=amd64 ;;
'Linux aarch64' | 'Linux arm64') arch=arm64 ;;
*) arch= ;;
esac
