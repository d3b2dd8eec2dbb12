package kube

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"bulkhead/airgap"
	"bulkhead/sandbox"
)

// options are the settings, with their defaults.
type options struct {
	kubeconfig, context, namespace string
	image, claim, runtimeClass     string
	// cpu and memory are what the shell's container asks the scheduler for. ceiling is the most memory of one that runs programs.
	cpu, memory, ceiling, storage, temp resource.Quantity
	user                                int64
	// expiry is the longest that a pod lives, and grace how long it waits for a lost link.
	expiry, grace time.Duration
	waived        bool
}

func optionsOf(q sandbox.Query, grace time.Duration) (options, error) {
	var failed error
	quantity := func(name, usual string) resource.Quantity {
		value, err := resource.ParseQuantity(cmp.Or(q.Options[name], usual))
		if err != nil || value.Sign() <= 0 {
			failed = fmt.Errorf("cannot use %.40q as %s\nGive a quantity as Kubernetes writes it, such as %s.", q.Options[name], name, usual)
		}
		return value
	}
	number := func(name, usual string) int64 {
		value, err := strconv.ParseInt(cmp.Or(q.Options[name], usual), 10, 32)
		if err != nil || value <= 0 {
			failed = fmt.Errorf("cannot use %.40q as %s\nGive a whole number, such as %s.", q.Options[name], name, usual)
		}
		return value
	}
	mebibytes := func(n int) resource.Quantity { return *resource.NewQuantity(int64(n)<<20, resource.BinarySI) }
	o := options{
		kubeconfig: q.Options["kube_config"], context: q.Options["kube_context"], namespace: cmp.Or(q.Options["kube_namespace"], "bulkhead"),
		image: q.Options["image"], claim: q.Options["kube_claim"], runtimeClass: q.Options["kube_runtime_class"],
		cpu: quantity("kube_cpu", "100m"), memory: quantity("kube_memory", "256Mi"), storage: quantity("kube_storage", "20Gi"),
		ceiling: mebibytes(cmp.Or(q.Limits.MemoryMiB, 4096)), temp: mebibytes(cmp.Or(q.Limits.TempMiB, 4096)),
		user: number("kube_user", "1000"), expiry: time.Duration(number("kube_expiry_seconds", "43200")) * time.Second,
		grace: max(cmp.Or(grace, airgap.DefaultGrace), time.Second), waived: q.Options["kube_waive_network_policy"] == "true",
	}
	switch {
	case failed != nil:
		return o, failed
	case o.image == "":
		return o, errors.New("`--sandbox kube` needs an image\nMake one with `bulkhead image build`, put it where the cluster can pull it, and name it with --image.")
	case o.ceiling.Cmp(mebibytes(128)) < 0:
		return o, errors.New("a pod cannot work with max_memory_mib below 128")
	case o.memory.Cmp(o.ceiling) > 0 && q.Options["kube_memory"] != "":
		return o, fmt.Errorf("kube_memory asks for %s, and the limit is %s\nRaise max_memory_mib.", &o.memory, &o.ceiling)
	case o.memory.Cmp(o.ceiling) > 0:
		o.memory = o.ceiling
	}
	return o, nil
}
