// Package bwrap starts workers under bubblewrap, in namespaces of their own. It
// trusts the kernel and a bwrap program that no worker could have written.
package bwrap
