package web

import (
	"errors"
	"io"
	"runtime/metrics"
	"strings"

	"golang.org/x/net/html"
)

const (
	// maxTree bounds the memory that parsing may take.
	maxTree = 256 << 20
	// maxDepths bounds the sum of all nodes' depths, which is what walks of the tree cost.
	maxDepths = 10_000_000
)

var errIntricate = errors.New("it has too many elements, or they are nested too deeply")

// parse builds a page's tree, if that is of a size to work with.
func parse(source string) (*html.Node, error) {
	document, err := html.ParseWithOptions(rationed{strings.NewReader(source), heapSize() + maxTree}, html.ParseOptionEnableScripting(false))
	if err == nil && depths(document, 0) > maxDepths {
		err = errIntricate
	}
	return document, err
}

// rationed feeds the parser only while there is memory to spare. HTML's rules
// reopen every unclosed element in each paragraph, so a source's size bounds nothing.
type rationed struct {
	from io.Reader
	most uint64
}

func (r rationed) Read(p []byte) (int, error) {
	if heapSize() > r.most {
		return 0, errIntricate
	}
	return r.from.Read(p[:min(len(p), 1<<10)])
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func depths(n *html.Node, depth int) int {
	sum := depth
	for child := range n.ChildNodes() {
		sum += depths(child, depth+1)
	}
	return sum
}
