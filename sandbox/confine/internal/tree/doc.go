// Package tree builds a sandbox's files and localhost from inside fresh
// namespaces, as bubblewrap would. It trusts the plan, and follows no link.
package tree
