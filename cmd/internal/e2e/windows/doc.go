// Package windows has the end-to-end tests of the Windows build. `make test-wine` runs them on Linux.
package windows
