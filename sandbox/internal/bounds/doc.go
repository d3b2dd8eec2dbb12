// Package bounds limits the processes, memory and temp space of a sandbox: by a
// cgroup where the user can have one, and otherwise by rlimits. It makes cgroups
// only under the one that it runs in. It trusts the kernel and the user's limits.
package bounds
