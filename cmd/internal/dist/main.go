// Command dist builds a release into dist/, as `make dist` asks. It runs at the top of the repository.
// It is a module of its own, so that the product's go.mod names none of its libraries.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
	// built has each program that has been built, by its path.
	built map[string]program
	// sums has the SHA-256 of each file that is finished, by its name.
	sums map[string]string
}

func main() {
	r := &release{built: map[string]program{}, sums: map[string]string{}}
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
	for _, t := range targets {
		if err := r.ship(t, shared); err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
	}
	// It comes last, so a release without it is unfinished.
	return r.publish("SHA256SUMS", func(w io.Writer) error {
		for _, name := range slices.Sorted(maps.Keys(r.sums)) {
			if _, err := fmt.Fprintf(w, "%s  %s\n", r.sums[name], name); err != nil {
				return err
			}
		}
		return nil
	})
}

// ship makes the files of one target.
func (r *release) ship(t target, shared archive.Tree) error {
	tree, err := r.contents(t, shared)
	if err != nil {
		return err
	}
	stem := fmt.Sprintf("bulkhead-%s-%s-%s", r.version, t.os, t.arch)
	if t.os == "windows" {
		return r.publish(stem+".zip", func(w io.Writer) error { return tree.Zip(w, stem, r.time) })
	}
	err = r.publish(stem+".tar.gz", func(w io.Writer) error { return tree.TarGz(w, stem, r.time) })
	if err != nil || t.os != "linux" {
		return err
	}
	if err := r.publish(stem+".deb", func(w io.Writer) error { return r.deb(w, t, tree) }); err != nil {
		return err
	}
	return r.publish(stem+".rpm", func(w io.Writer) error { return r.rpm(w, t, tree) })
}

func (r *release) publish(name string, write func(io.Writer) error) error {
	path := filepath.Join(out, name)
	if err := create(path, write); err != nil {
		return err
	}
	fmt.Println(path)
	sum, err := archive.Sum(path)
	r.sums[name] = sum
	return err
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
