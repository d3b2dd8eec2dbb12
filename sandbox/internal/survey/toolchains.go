package survey

import "bulkhead/sandbox"

func toolchains(f *sandbox.Facts, q sandbox.Query) error {
	if tc, ok := findGo(*f, q.Environ); ok {
		f.Toolchains = append(f.Toolchains, tc)
	}
	return nil
}
