package main

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
	"github.com/goreleaser/nfpm/v2/rpm"

	"bulkhead/cmd/internal/dist/internal/archive"
)

const description = `terminal coding agent whose model and tools run in sandboxes
A small supervisor holds the keys and the permissions. The agent loop and every
tool run in sandboxes of their own, in which builds, git, servers and undo
still work.`

const copyright = `Bulkhead is under the Apache License, version 2.0, which is in
/usr/share/common-licenses/Apache-2.0.

Its programs are linked statically. The copyright notices and the licences of
what they contain are in /usr/share/doc/bulkhead/THIRD-PARTY-NOTICES.
`

func (r *release) deb(w io.Writer, t target, tree archive.Tree) error {
	tree = maps.Clone(tree)
	// Debian's zsh has only this folder under /usr.
	tree["share/zsh/vendor-completions/_bulkhead"] = tree["share/zsh/site-functions/_bulkhead"]
	delete(tree, "share/zsh/site-functions/_bulkhead")
	changelog := fmt.Sprintf("bulkhead (%s-1) unstable; urgency=medium\n\n  * Bulkhead %s.\n\n -- %s  %s\n",
		r.packageVersion, r.version, r.distributor(), r.time.Format(time.RFC1123Z))
	err := errors.Join(r.generate(tree, docs+"copyright", text(copyright)), r.generate(tree, docs+"changelog.Debian.gz", gzipped([]byte(changelog))))
	if err != nil {
		return err
	}
	info, err := r.describe(t, tree)
	if err != nil {
		return err
	}
	info.Section, info.Priority = "devel", "optional"
	info.Deb.Compression = "gzip:6" // the default of 9 takes several times as long, for little
	info.Recommends, info.Suggests = []string{"bubblewrap", "ca-certificates", "git"}, []string{"openssh-client", "ripgrep"}
	// No system that takes an rpm has the restriction that these scripts are for.
	info.Scripts = nfpm.Scripts{PostInstall: here + "scripts/postinst", PreRemove: here + "scripts/prerm"}
	info.Deb.Triggers.InterestNoAwait = []string{"/etc/apparmor.d"}
	return deb.Default.Package(info, w)
}

func (r *release) rpm(w io.Writer, t target, tree archive.Tree) error {
	info, err := r.describe(t, maps.Clone(tree))
	if err != nil {
		return err
	}
	for _, c := range info.Contents {
		switch name := strings.TrimPrefix(c.Destination, "/usr/"); {
		case name == docs+"LICENSE" || name == noticesFile:
			c.Type = files.TypeRPMLicense // which --excludedocs keeps
		case strings.HasPrefix(name, docs) || strings.HasPrefix(name, "share/man/"):
			c.Type = files.TypeRPMDoc
		}
	}
	// rpm removes only the folders that a package owns. These few are the system's.
	for _, dir := range tree.Folders() {
		if !slices.Contains([]string{"bin", "lib", "share", "share/doc", "share/man", "share/man/man1"}, dir) {
			info.Contents = append(info.Contents, &files.Content{Destination: "/usr/" + dir, Type: files.TypeDir})
		}
	}
	info.Recommends, info.Suggests = []string{"bubblewrap", "ca-certificates", "git"}, []string{"/usr/bin/ssh", "ripgrep"}
	info.RPM.BuildHost = "reproducible" // or it would be this machine's name
	return rpm.DefaultRPM.Package(info, w)
}

// describe gives what both formats share. It compresses the man pages in tree.
func (r *release) describe(t target, tree archive.Tree) (*nfpm.Info, error) {
	info := nfpm.WithDefaults(&nfpm.Info{
		Name: "bulkhead", Arch: t.arch, Version: r.packageVersion, VersionSchema: "none", Release: "1",
		Maintainer: r.distributor(), Description: description, License: "Apache-2.0", MTime: r.time, DisableGlobbing: true,
	})
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if path.Dir(name) == "share/man/man1" {
			page, err := os.ReadFile(tree[name].Source)
			name += ".gz"
			if err := errors.Join(err, r.generate(tree, name, gzipped(page))); err != nil {
				return nil, err
			}
		}
		info.Contents = append(info.Contents, &files.Content{
			Source: tree[name].Source, Destination: "/usr/" + name, FileInfo: &files.ContentFileInfo{Mode: tree[name].Mode(), MTime: r.time},
		})
	}
	return info, nil
}

// distributor fills a field that dpkg requires.
func (r *release) distributor() string { return cmp.Or(r.maintainer, "Unspecified") }

func gzipped(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		out, err := gzip.NewWriterLevel(w, gzip.BestCompression)
		if err != nil {
			return err
		}
		_, err = out.Write(content)
		return errors.Join(err, out.Close())
	}
}
