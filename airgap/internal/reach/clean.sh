# Ends the keepers, then removes each folder that start.sh may have made.

needs rm
left=

# stop ends the keepers whose sockets are in $run, with any worker that is at hand.
stop() {
	for kind in $kinds; do
		locate "$kind" && private || continue
		for worker in "$place"/workers/*/bulkhead-worker; do
			[ -f "$worker" ] && "$worker" --attach "$place" "$run" stop </dev/null && return
		done
	done
	installed "$arch"
	for worker in $list; do
		[ -f "$worker" ] && rooted "$worker" && "$worker" --attach "${run%/run}" "$run" stop </dev/null && return
	done
	while read -r socket; do
		case $socket in *" $run"/*) fail running "$run" ;; esac
	done </proc/net/unix
}

for holder in $kinds; do
	locate "$holder" && [ -d "$place/run" ] && private || continue
	run=$place/run
	stop
done

for kind in $kinds; do
	locate "$kind" && ours || continue
	held=
	for entry in "$place"/*; do
		[ -e "$entry" ] && held="$held ${entry##*/}"
	done
	# Go's module cache, for one, is made of read-only folders.
	rm -rf "$place" 2>/dev/null || { chmod -R u+rwX "$place"; rm -rf "$place"; }
	if [ -e "$place" ]; then
		say passed "$place"
		left=yes
	else
		say held $held
		say removed "$place"
	fi
done
[ -z "$left" ] || fail left
say ready
