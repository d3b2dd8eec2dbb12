# The host's first process. It runs in new namespaces, in the folder that is to
# be the root, and its arguments are the folders to share.
set -eu
umask 022
mount --make-rprivate /
mount --bind "$PWD" "$PWD"
cd "$PWD"

share() {
	mkdir -p ".$1"
	mount --bind -o ro "$1" ".$1"
}

mkdir -p dev proc sys root run/sshd srv tmp var/tmp var/log "home/$USER" "home/$OTHER" old
chmod 1777 tmp var/tmp
for path in /usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ssl/certs /etc/terminfo "$@"; do
	if [ -L "$path" ]; then
		cp -P --parents "$path" .
	elif [ -d "$path" ]; then
		share "$path"
	fi
done
for path in /etc/ld.so.cache /etc/os-release /etc/profile /etc/protocols /etc/services; do
	[ ! -e "$path" ] || cp "$path" etc/
done
if [ -n "$HIDE" ]; then
	# To an overlay, this device is a file that was deleted.
	mount -t tmpfs tmpfs old
	mknod "old/${HIDE##*/}" c 0 0
	chmod 755 old
	mount -t overlay -o "ro,lowerdir=old:${HIDE%/*}" overlay ".${HIDE%/*}"
	umount old
fi

mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev/
mkdir dev/pts
mkdir -m 1777 dev/shm
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

home=home/$USER
[ "$HOME_BYTES" = 0 ] || mount -t tmpfs -o "mode=755,size=$HOME_BYTES" tmpfs "$home"
[ "$NOEXEC" = false ] || mount --bind -o noexec "$home" "$home"
if [ -s etc/ssh/banner ]; then
	mkdir -p "$home/.config/fish"
	for file in .bashrc .zshenv .cshrc .config/fish/config.fish; do
		echo 'cat /etc/ssh/banner' >"$home/$file"
	done
fi

pivot_root . old
cd /
umount -l /old
rmdir /old
echo "$NAME" >/proc/sys/kernel/hostname
chown -R "$USER:$USER" "/$home" /srv
chown "$OTHER:$OTHER" "/home/$OTHER"

env -i "$SSHD" -f /etc/ssh/sshd_config -E /var/log/sshd </dev/null
until grep -q 'Server listening' /var/log/sshd; do
	if grep "Cannot bind" /var/log/sshd >&2; then exit 1; fi
	sleep 0.01
done
echo ready
# The shell reaps orphans while it waits. When its input ends it exits, and the kernel kills the rest.
cat >/dev/null
exit
