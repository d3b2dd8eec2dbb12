package config

import (
	"fmt"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// OnlyFlags is a variable with which a console asks for a sandbox that has what its flags grant, and
// nothing that the user's settings would add. It can only tighten.
const OnlyFlags = "BULKHEAD_ONLY_FLAGS"

// onlyFlags takes every grant out of the layers between the defaults and the flags.
func onlyFlags(layers []Layer) {
	for _, l := range layers[1 : len(layers)-1] {
		for name := range l {
			if strings.HasPrefix(name, "allow_") || name == "credential" || name == "publish_port" || name == "documents" {
				delete(l, name)
			}
		}
	}
	layers[len(layers)-1]["warm_caches"] = wire.Setting{Value: []byte("false"), Origin: OnlyFlags}
}

func addressOrPath(raw any, at place) (any, error) {
	if strings.Contains(fmt.Sprint(raw), "://") {
		return text(baseURL)(raw, at)
	}
	return path(raw, at)
}
