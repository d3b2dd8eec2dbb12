package sandbox

import "bulkhead/sandbox/terms"

// These are shared with the supervisor, and described in package terms.
type (
	Query     = terms.Query
	Limits    = terms.Limits
	Isolation = terms.Isolation
	Strength  = terms.Strength
	Grant     = terms.Grant
	Link      = terms.Link
	Access    = terms.Access
	Purpose   = terms.Purpose
	Mount     = terms.Mount
	Spec      = terms.Spec
	Process   = terms.Process
	LinkState = terms.LinkState
)

// So are these.
const (
	Full      = terms.Full
	Reduced   = terms.Reduced
	None      = terms.None
	ReadOnly  = terms.ReadOnly
	ReadWrite = terms.ReadWrite
	Hidden    = terms.Hidden
	ForGit    = terms.ForGit
	ForSystem = terms.ForSystem
	ForSecret = terms.ForSecret
	Up        = terms.Up
	Lost      = terms.Lost
	Note      = terms.Note
)

// The other purposes.
const (
	ForWorkspace Purpose = "workspace"
	ForUser      Purpose = "allowed by you"
	ForOwn       Purpose = "Bulkhead's own"
	ForScratch   Purpose = "saved output"
	ForToolchain Purpose = "toolchain"
	ForPrivate   Purpose = "private to the project"
	ForData      Purpose = "the worker's own data"
	ForLibrary   Purpose = "your skills, roles and hooks"
	// ForRecords marks a read-only git folder in which the objects, refs, logs, index and a merge's state can still be written.
	ForRecords Purpose = "git; its history and index are writable"
	// ForPin marks a folder that cannot be renamed, since it leads to a protected path.
	ForPin Purpose = "held in place"
)

// Within reports whether path is one of roots or lies under one. All are clean.
func Within(path string, roots ...string) bool { return terms.Within(path, roots...) }
