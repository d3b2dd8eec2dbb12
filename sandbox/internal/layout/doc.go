// Package layout turns a grant into the steps that build a sandbox's own file
// tree, for every backend that has one. It trusts the grant, and no link that it
// meets on the way to a source or a mount point.
package layout
