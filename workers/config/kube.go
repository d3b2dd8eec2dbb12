package config

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

func contextName(s string) (string, error) {
	if s == "" || len(s) > 2048 || strings.ContainsFunc(s, unicode.IsControl) {
		return "", errors.New("it must be the name of a context in your kubeconfig")
	}
	return s, nil
}

// objectName is that of something in a cluster.
func objectName(s string) (string, error) {
	if s = strings.ToLower(s); s == "" || len(s) > 253 || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-.") != "" || strings.Trim(s, "-.") != s {
		return "", errors.New("it must be a name of letters, digits, hyphens and dots")
	}
	return s, nil
}

// quantity is an amount as Kubernetes writes it, or a bare number. It is always kept as text.
func quantity(raw any, at place) (any, error) {
	if n := number(raw); !math.IsNaN(n) {
		raw = strconv.FormatFloat(n, 'f', -1, 64)
	}
	return text(func(s string) (string, error) {
		unit := strings.TrimLeft(s, "0123456789.")
		n, err := strconv.ParseFloat(strings.TrimSuffix(s, unit), 64)
		if err != nil || n <= 0 || len(s) > 20 || !slices.Contains([]string{"", "m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti"}, unit) {
			return "", errors.New(`it must be an amount as Kubernetes writes it, such as "500m" of a CPU or "2Gi" of bytes`)
		}
		return s, nil
	})(raw, at)
}
