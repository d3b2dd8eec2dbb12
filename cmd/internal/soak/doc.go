// Package soak drives the real programs through many mixed calls while it kills
// them, fills their disks and cuts their streams, and checks what they leave.
//
// It is all tests. TestSoak, which `make soak` runs, has the build tag slow. The
// others plant what each check looks for. Each is the first process of its own
// namespaces, so every process that it can see or kill descends from it, and its
// disks are two small file systems in memory.
package soak
