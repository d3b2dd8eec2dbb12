package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// ports takes a number too, as TOML has it without quotes.
func ports(raw any, _ place) (any, error) {
	f, err := parseForward(strings.TrimSpace(fmt.Sprint(raw)))
	return fmt.Sprintf("%d:%d", f.Listen, f.Target), err
}

func parseForward(s string) (wire.Forward, error) {
	first, second, both := strings.Cut(s, ":")
	if !both {
		second = first
	}
	listen, err1 := strconv.ParseUint(first, 10, 16)
	target, err2 := strconv.ParseUint(second, 10, 16)
	if err1 != nil || err2 != nil || listen == 0 || target == 0 {
		return wire.Forward{}, errors.New("it must be a port from 1 to 65535, or NEW:EXISTING to open a port under another number")
	}
	return wire.Forward{Listen: uint16(listen), Target: uint16(target)}, nil
}
