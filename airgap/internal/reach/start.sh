# Becomes `WORKER --attach ROOT RUN "$@"`, asking for the worker only if it is missing.
# The laptop sets $version, $released, and for each architecture $sum_ARCH and $kib_ARCH.

needs mkdir chmod rm
[ -n "$arch" ] || fail platform "$(uname -sm)"
eval "sum=\$sum_$arch kib=\$kib_$arch"

# claim makes $place if it is missing, and succeeds if it is fit for use.
claim() {
	if [ ! -e "$place" ] && [ ! -L "$place" ]; then
		if why=$(mkdir "$place" 2>&1); then
			if ! { echo >"$place/try.$$"; } 2>/dev/null; then
				rm -f "$place/try.$$"
				rmdir "$place" 2>/dev/null
				why='is on a full disk'
				return 1
			fi
			rm -f "$place/try.$$"
		elif [ ! -d "$place" ]; then
			why="cannot be made: ${why##*: }"
			return 1
		fi
	fi
	private || return
	why='is read-only'
	[ -w "$place" ]
}
pass() { say passed "$place $why"; }

root=
for kind in $kinds; do
	locate "$kind" || continue
	claim && root=$place && break
	pass
done
[ -n "$root" ] || fail state

# A home may be shared between hosts, or unable to hold a socket. A later login
# must find the same folder, so one that exists comes before one that could be made.
run=
for step in found made; do
	for kind in /tmp /var/tmp /dev/shm home; do
		locate "$kind" && [ ${#place} -le 56 ] || continue
		[ $step = made ] || [ -d "$place/run" ] || continue
		if claim; then
			why='is on a full disk'
			{ [ -d "$place/run" ] || mkdir -p "$place/run" 2>/dev/null; } && run=$place/run && break 2
		fi
		[ $step = found ] || pass
	done
done
[ -n "$run" ] || fail sockets

attach() {
	PATH=$login_path
	umask "$login_umask"
	say ready
	exec "$worker" --attach "$root" "$run" "$@"
}

intact() {
	if have sha256sum; then got=$(sha256sum <"$1")
	elif have shasum; then got=$(shasum -a 256 <"$1")
	elif have openssl; then got=$(openssl dgst -sha256 -r <"$1")
	else fail tool 'sha256sum, shasum or openssl'
	fi
	[ "${got%% *}" = "$sum" ]
}
answers() { [ "$("$worker" --version 2>/dev/null </dev/null)" = "bulkhead-worker $version" ]; }
# A shell keeps the statuses from 126 up for a program that it could not run, or that was killed.
runs() { why=$("$worker" --version 2>&1 </dev/null); [ $? -lt 126 ]; }

installed "$arch"
for worker in $list; do
	[ -f "$worker" ] && rooted "$worker" && answers && { [ -n "$released" ] || intact "$worker"; } && attach "$@"
done
[ -n "$sum" ] || fail unbuilt "$arch"

# Hashing takes longer than the rest of a start, so it is done again only if the file has changed.
describe() { stat -c '%i %s %z' "$worker" 2>/dev/null; }
remember() { { echo "$1" >"$dir/checked"; touch "$dir"; } 2>/dev/null; }
aim() { dir=$place/workers/$version-$sum worker=$place/workers/$version-$sum/bulkhead-worker; }

for kind in $kinds; do
	locate "$kind" && aim && [ -f "$worker" ] && private || continue
	now=$(describe) before=
	{ read -r before <"$dir/checked"; } 2>/dev/null
	if { [ -n "$now" ] && [ "$now" = "$before" ] && answers; } || { intact "$worker" && runs; }; then
		remember "$now"
		attach "$@"
	fi
done

# prune keeps the three workers that were used last, and any that is running.
prune() {
	find "$place/workers" -name 'part.*' -mmin +60 -exec rm -f {} +
	ls -t "$place/workers" | {
		kept=0
		while read -r name; do
			old=$place/workers/$name
			[ $((kept += 1)) -gt 3 ] && [ "$old" != "$dir" ] || continue
			for program in /proc/[0-9]*/exe; do
				[ "$program" -ef "$old/bulkhead-worker" ] && continue 2
			done
			rm -rf "$old"
		done
	}
} 2>/dev/null

# fit finds out what it can before anything is sent.
fit() {
	why='is on a full disk'
	{ mkdir -p "$dir" && echo '#!/bin/sh' >"$part"; } 2>/dev/null || return
	why='does not let programs run (noexec)'
	chmod 700 "$part" && "$part" 2>/dev/null </dev/null || return
	free=$(df -Pk "$dir" 2>/dev/null | { read -r _ && read -r _ total _ free _ && [ "$total" != 0 ] && echo "$free"; })
	case $free in '' | *[!0-9]*) return 0 ;; esac
	why="is on a full disk: $free KiB are free, and $kib are needed"
	[ "$free" -ge "$kib" ]
}

# receive reads all that is sent even if it cannot keep it, so that another place can be tried.
receive() {
	if have gzip; then form=gzip unpack='gzip -dc'; else form=plain unpack=cat; fi
	say send "$arch" $form
	read -r size || exit 1
	why=$(head -c "$size" | { $unpack 2>&1 >"$part" || { cat >/dev/null; false; }; }) || { why="cannot be written: ${why##*: }"; return 1; }
	intact "$part" || fail damaged
	why='cannot be written'
	# Another start may have been quicker, and be running its copy.
	ln "$part" "$worker" 2>/dev/null || { [ -x "$worker" ] && intact "$worker"; } || mv -f "$part" "$worker" || return
	rm -f "$part"
	runs && return
	why="does not let the worker run: ${why##*: }"
	rm -f "$worker"
	false
}

needs head cat mv
intact /dev/null
part=
tidy() { rm -f "$part"; rmdir "$dir" "$place/workers" 2>/dev/null; }
trap '[ -z "$part" ] || tidy' EXIT
trap 'exit 1' HUP PIPE TERM
for kind in $kinds; do
	locate "$kind" || continue
	if claim; then
		aim
		part=$dir/part.$mark
		rm -f "$dir/checked" 2>/dev/null
		mkdir -p "$dir" 2>/dev/null && prune
		if fit && receive; then
			remember "$(describe)"
			attach "$@"
		fi
		tidy
		part=
	fi
	pass
done
fail room
