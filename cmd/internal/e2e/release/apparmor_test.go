//go:build dist && linux

package release

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestTheProfileCompiles(t *testing.T) {
	parser := harness.Need(t, "apparmor_parser")
	if version := output(t, exec.Command(parser, "--version")); strings.Contains(version, "version 2.") || strings.Contains(version, "version 3.") {
		// This is the one skip that `make test-dist` allows, since no package of Debian 12 would mend it.
		t.Skip("the AppArmor profile was NOT compiled: that takes apparmor_parser 4.0 or later, as in Debian 13, and this one is older")
	}
	output(t, exec.Command(parser, "--skip-kernel-load", "--skip-cache", filepath.Join(repository, "cmd/internal/dist/apparmor/bulkhead-bwrap")))
}

// The kernel's setting and the parser are stand-ins, since a test may not load a profile into this machine.
func TestTheDebInstallsTheProfileOnlyWhereItIsWanted(t *testing.T) {
	m := newMachine(t)
	m.do(`mount -t tmpfs tmpfs /proc/sys/kernel; rm -rf /etc/apparmor.d /usr/sbin/apparmor_parser /sbin/apparmor_parser; mkdir -p /etc/apparmor.d/disable
		cd /var/tmp; mkdir -p rival/DEBIAN rival/etc/apparmor.d
		printf 'Package: rival\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n' >rival/DEBIAN/control
		printf 'profile bwrap /usr/bin/bwrap flags=(attach_disconnected) {\n}\n' >rival/etc/apparmor.d/bwrap-userns-restrict
		echo /etc/apparmor.d/bwrap-userns-restrict >rival/DEBIAN/conffiles; dpkg-deb --build rival
		printf '# /usr/bin/bwrap {\nprofile caller /usr/bin/caller {\n  /usr/bin/bwrap Px -> b,\n}\n' >/etc/apparmor.d/caller`)
	const (
		again    = "; dpkg-reconfigure bulkhead"
		restrict = " >/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
	)
	parser := func(body string) string {
		return `printf '#!/bin/sh\n%s\n' '` + body + `' >/usr/sbin/apparmor_parser; chmod 755 /usr/sbin/apparmor_parser`
	}
	working := parser(`case $1 in --replace) touch /run/loaded ;; --remove) rm /run/loaded ;; esac`)
	for _, step := range []struct {
		name, script, says string
		installed          bool
	}{
		{"no AppArmor", `dpkg -i "$1"`, "", false},
		{"no parser", "echo 1" + restrict + again, "4.0 or later", false},
		{"an old parser", parser("exit 1") + again, "4.0 or later", false},
		{"a kernel that refuses", parser(`test $1 != --replace`) + again, "did not take it", false},
		{"no restriction", working + "; echo 0" + restrict + again, "", false},
		{"Ubuntu 24.04", "echo 1" + restrict + again, "installed the AppArmor profile", true},
		{"an upgrade", `echo old >/etc/apparmor.d/bulkhead-bwrap; dpkg -i "$1"; cmp /etc/apparmor.d/bulkhead-bwrap /usr/lib/bulkhead/apparmor/bulkhead-bwrap`, "", true},
		{"the system gains its own", "dpkg -i /var/tmp/rival.deb", "removed the AppArmor profile", false},
		{"and loses it", "dpkg --purge rival" + again, "", true},
		{"turned off", "ln -s ../bulkhead-bwrap /etc/apparmor.d/disable/; /usr/lib/bulkhead/apparmor/setup" + again, "turns it off", false},
		{"turned on", "rm /etc/apparmor.d/disable/*; /usr/lib/bulkhead/apparmor/setup", "", true},
		{"removal", "dpkg --remove bulkhead", "", false},
	} {
		holds(t, m.do(step.script, released(t, native+".deb")[0]), step.says)
		for _, path := range []string{"/etc/apparmor.d/bulkhead-bwrap", "/run/loaded"} {
			if there := m.script(`test -e "$1"`, path).Run() == nil; there != step.installed {
				t.Fatalf("%s: %s is there: %t", step.name, path, there)
			}
		}
	}
	m.do("dpkg --purge bulkhead")
	m.nothingIsLeft()
}
