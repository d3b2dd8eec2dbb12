package reach

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

var architectures = []string{"amd64", "arm64"}

// program is a worker for Linux. If it could not be read, it has err and no sum.
type program struct {
	path, sum string
	size      int64
	err       error
}

// WorkerFor returns the path of the worker for Linux on arch: own, or the one that `make install` put near it.
func WorkerFor(own, arch string) string {
	if real, err := filepath.EvalSymlinks(own); err == nil {
		own = real
	}
	if runtime.GOOS == "linux" && runtime.GOARCH == arch {
		return own
	}
	return filepath.Join(own, "..", "..", "lib", "bulkhead", "bulkhead-worker-linux-"+arch)
}

// findPrograms returns the worker for each architecture.
func findPrograms(own string) map[string]program {
	found := make([]program, len(architectures))
	var group sync.WaitGroup
	for i, arch := range architectures {
		p := &found[i]
		p.path = WorkerFor(own, arch)
		group.Go(func() { p.sum, p.size, p.err = p.copyTo(io.Discard) })
	}
	group.Wait()
	programs := map[string]program{}
	for i, arch := range architectures {
		programs[arch] = found[i]
	}
	return programs
}

func (p program) copyTo(w io.Writer) (sum string, size int64, err error) {
	file, err := os.Open(p.path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	hash := sha256.New()
	if size, err = io.Copy(io.MultiWriter(hash, w), file); err != nil {
		return "", 0, err
	}
	return hex.EncodeToString(hash.Sum(nil)), size, nil
}

// pack returns the bytes to send.
func (p program) pack(compressed bool) ([]byte, error) {
	var packed bytes.Buffer
	var to io.Writer = &packed
	zip, _ := gzip.NewWriterLevel(&packed, 3) // higher levels cost more time than they save on most links
	if compressed {
		to = zip
	}
	sum, _, err := p.copyTo(to)
	if err == nil && sum != p.sum {
		err = errors.New("it has changed since Bulkhead started")
	}
	if err == nil && compressed {
		err = zip.Close()
	}
	return packed.Bytes(), err
}
