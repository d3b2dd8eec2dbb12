// Package namespaces starts workers in namespaces that Bulkhead sets up itself,
// with nothing to install. It trusts only the kernel.
package namespaces
