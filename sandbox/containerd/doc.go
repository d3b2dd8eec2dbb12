// Package containerd starts each worker in a container of its own, through containerd's
// client. It trusts the daemon and its runtime. Only bulkhead-container links it.
package containerd
