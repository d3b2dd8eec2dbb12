// Command dist builds a release into dist/, as `make dist` asks. It runs at the top of the repository.
// It is a module of its own, so that the product's go.mod names none of its libraries.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"bulkhead/cmd/internal/dist/internal/archive"
	"bulkhead/cmd/internal/dist/internal/notices"
	"bulkhead/cmd/internal/dist/internal/version"
)

const out = "dist"

// release is one run.
type release struct {
	// version is what the programs print, and packageVersion its form for dpkg and rpm.
	version, packageVersion string
	maintainer              string
	time                    time.Time
	toolchain               notices.Module
	// work is a temporary folder.
	work string
	// built has the works of other people's in each program that has been built, by its path.
	built map[string][]notices.Work
}

func main() {
	r := &release{built: map[string][]notices.Work{}}
	flag.StringVar(&r.version, "version", "", "the release's name")
	flag.StringVar(&r.maintainer, "maintainer", "", "who distributes the packages")
	flag.StringVar(&r.work, "work", "", "an empty `folder` for what is unfinished")
	epoch := flag.String("epoch", "", "the time of every file, in `seconds` since 1970")
	flag.Parse()
	if err := r.run(*epoch, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r *release) run(epoch string, names []string) error {
	targets, err := chooseTargets(names)
	if err != nil {
		return err
	}
	if r.version == "" || epoch == "" {
		return errors.New("git cannot name this commit\nBuild in a clone of your own, or set VERSION and SOURCE_DATE_EPOCH.")
	}
	seconds, err := strconv.ParseUint(epoch, 10, 32) // as much as an rpm holds
	if err != nil {
		return fmt.Errorf("SOURCE_DATE_EPOCH must be a number of seconds since 1970: %w", err)
	}
	r.time = time.Unix(int64(seconds), 0).UTC()
	if r.packageVersion, err = version.ForPackage(r.version, r.time); err != nil {
		return err
	}
	if strings.HasPrefix(r.packageVersion, version.Unreleased) {
		fmt.Fprintf(os.Stderr, "dist: %s follows no tag such as v1.2.0, so a package of it is %s, and sorts before every release\n", r.version, r.packageVersion)
	}
	if r.work == "" || strings.ContainsFunc(r.maintainer, unicode.IsControl) {
		return errors.New("it takes a -work folder, and a MAINTAINER of one line")
	}
	if r.toolchain, err = toolchain(); err != nil {
		return err
	}
	shared, err := r.sharedFiles()
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o755)); err != nil {
		return err
	}
	// Compressing takes as long as linking, so one target is packed while the next is built.
	var packing sync.WaitGroup
	defer packing.Wait()
	var products []*product
	for _, t := range targets {
		tree, err := r.contents(t, shared)
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		for _, p := range r.products(t, tree) {
			products = append(products, p)
			packing.Go(p.publish)
		}
	}
	packing.Wait()
	// The steps for signing write the list again, in this order.
	slices.SortFunc(products, func(a, b *product) int { return strings.Compare(a.name, b.name) })
	var sums strings.Builder
	for _, p := range products {
		if p.err != nil {
			return fmt.Errorf("%s: %w", p.name, p.err)
		}
		fmt.Fprintf(&sums, "%s  %s\n", p.sum, p.name)
	}
	// It comes last, so a release without it is unfinished.
	return create(filepath.Join(out, "SHA256SUMS"), text(sums.String()))
}

// product is one file in dist/.
type product struct {
	name  string
	write func(io.Writer) error
	// One of these is set by publish.
	sum string
	err error
}

func (r *release) products(t target, tree archive.Tree) []*product {
	stem := fmt.Sprintf("bulkhead-%s-%s-%s", r.version, t.os, t.arch)
	if t.os == "windows" {
		return []*product{{name: stem + ".zip", write: func(w io.Writer) error { return tree.Zip(w, stem, r.time) }}}
	}
	all := []*product{{name: stem + ".tar.gz", write: func(w io.Writer) error { return tree.TarGz(w, stem, r.time) }}}
	if t.os != "linux" {
		return all
	}
	return append(all,
		&product{name: stem + ".deb", write: func(w io.Writer) error { return r.deb(w, t, tree) }},
		&product{name: stem + ".rpm", write: func(w io.Writer) error { return r.rpm(w, t, tree) }})
}

func (p *product) publish() {
	path := filepath.Join(out, p.name)
	if p.err = create(path, p.write); p.err == nil {
		p.sum, p.err = archive.Sum(path)
		fmt.Println(path)
	}
}

// create makes a file and its folders, or leaves no file.
func create(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err = errors.Join(write(buffered), buffered.Flush(), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
