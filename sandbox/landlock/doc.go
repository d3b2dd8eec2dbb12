// Package landlock starts workers under Landlock and seccomp alone, for machines
// that refuse user namespaces. It trusts the kernel, and says what it leaves open.
package landlock
