package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"bulkhead/sandbox/kube/inpod"
)

const (
	// settling is how long a network plugin may take to apply a policy to a new pod.
	settling = 5 * time.Second

	waiver = "To go on without it, set kube_waive_network_policy = true."
)

// leak says how these policies fall short of denying all traffic to a pod with these labels, if they do.
func leak(policies []networking.NetworkPolicy, pod labels.Set) string {
	var isolated []networking.PolicyType
	for _, p := range policies {
		if selector, err := meta.LabelSelectorAsSelector(&p.Spec.PodSelector); err == nil && !selector.Matches(pod) {
			continue
		} else if err != nil || len(p.Spec.Ingress)+len(p.Spec.Egress) > 0 { // policies add up, so any rule opens a way
			return "the NetworkPolicy " + p.Name + " lets some of the pod's traffic through"
		}
		isolated = append(isolated, p.Spec.PolicyTypes...)
	}
	if !slices.Contains(isolated, networking.PolicyTypeIngress) || !slices.Contains(isolated, networking.PolicyTypeEgress) {
		return "no NetworkPolicy denies the pod all traffic, in and out"
	}
	return ""
}

// checkPolicy refuses a namespace that would not cut a pod off.
func (c *cluster) checkPolicy(ctx context.Context, pod *core.Pod) error {
	policies, err := c.policies(ctx)
	if err != nil {
		return c.refusal("list the network policies", err)
	} else if fault := leak(policies, pod.Labels); fault != "" {
		return unavailable("in the namespace "+c.namespace+", "+fault, "The manifests in images/kubernetes have the one that is needed. "+waiver)
	}
	return nil
}

// checkEnforced has a pod try to reach a witness. The API accepts a policy whether or not anything enforces it.
func (c *cluster) checkEnforced(ctx context.Context, pod, witness *core.Pod) error {
	reaches := func(from *core.Pod) (bool, error) {
		out, said := newHead(), newHead()
		err := c.exec(ctx, from.Name, bare, []string{inpod.Program, inpod.Role, inpod.Reach, witness.Status.PodIP}, nil, out, said)
		if err == nil && out.String() != inpod.Open && out.String() != inpod.Closed {
			err = fmt.Errorf("it answered %.40q", out.String())
		}
		if err != nil {
			return false, c.refusal("try the pod's network", said.explain(err))
		}
		return out.String() == inpod.Open, nil
	}
	// until repeats a try until it comes out as wanted.
	until := func(from *core.Pod, want bool, limit time.Duration) (bool, error) {
		for deadline := time.Now().Add(limit); ; {
			if open, err := reaches(from); err != nil || open == want || time.Now().After(deadline) {
				return open == want, err
			} else if err := pause(ctx); err != nil {
				return false, err
			}
		}
	}
	// Silence proves nothing unless the witness listens.
	if listens, err := until(witness, true, answering); err != nil {
		return err
	} else if !listens {
		return unavailable("cannot tell whether the cluster enforces its NetworkPolicy: a pod cannot even reach itself", waiver)
	}
	cut, err := until(pod, false, settling)
	if err == nil && !cut {
		return unavailable("the cluster does not enforce its NetworkPolicy: one pod reached another through it", "Use a network plugin that does. "+waiver)
	}
	return err
}
