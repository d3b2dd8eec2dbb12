package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// starting bounds the wait for a pod, which may need a new node and a large image.
	starting = 10 * time.Minute
	// slow is how long a pod may wait before the user is told why.
	slow = 10 * time.Second
	// looking is the pace at which a pod is asked about.
	looking = 200 * time.Millisecond
)

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(looking):
		return nil
	}
}

// acquire makes a pod. If the session has left one that still runs, that is taken instead, with its files.
func (c *cluster) acquire(ctx context.Context, want *core.Pod) (_ *core.Pod, adopted bool, _ error) {
	for deadline := time.Now().Add(starting); time.Now().Before(deadline); {
		pod, err := c.get(ctx, want.Name)
		switch {
		case apierrors.IsNotFound(err):
			if pod, err = c.create(ctx, want); err != nil {
				return nil, false, c.refusal("make a pod", err)
			}
			return pod, false, nil
		case err != nil:
			return nil, false, c.refusal("look for a pod", err)
		case pod.Labels[managerLabel] != manager:
			return nil, false, unavailable("the pod "+want.Name+" is not Bulkhead's", "Start a new session.")
		case ending(pod) == "" && pod.Annotations[specNote] == want.Annotations[specNote]:
			return pod, true, nil
		case hasClone(pod):
			return nil, false, unavailable("the session's pod "+want.Name+" still runs with other settings, and may have work that was not saved",
				"Continue with the image and settings that it began with. To give that work up, run `kubectl delete pod -n "+c.namespace+" "+want.Name+"`.")
		case pod.DeletionTimestamp == nil:
			err = c.remove(ctx, pod)
		}
		if err = cmp.Or(err, pause(ctx)); err != nil {
			return nil, false, c.refusal("replace the session's old pod", err)
		}
	}
	return nil, false, unavailable("the session's old pod "+want.Name+" does not go away", "Its node may be down. Delete it by force, or start a new session.")
}

// hasClone reports whether a pod runs with a workspace that would go with it.
func hasClone(pod *core.Pod) bool {
	return ending(pod) == "" && pod.Status.Phase == core.PodRunning &&
		slices.ContainsFunc(pod.Spec.Volumes, func(v core.Volume) bool { return v.Name == "work" && v.EmptyDir != nil })
}

// await returns a pod once all its containers run. tell hears, once, why that takes long.
func (c *cluster) await(ctx context.Context, name string, tell func(string)) (*core.Pod, error) {
	for began, told := time.Now(), false; ; {
		pod, err := c.get(ctx, name)
		if err != nil {
			return nil, c.refusal("follow the pod "+name, err)
		}
		why, hopeless := waiting(pod)
		switch waited := time.Since(began); {
		case why == "":
			return pod, nil
		case hopeless, waited > starting:
			return nil, unavailable("the pod did not start: "+why,
				"The cluster must be able to pull the image, and that must be one from `bulkhead image build`, for the node's architecture.")
		case waited > slow && !told && pod.Spec.NodeName == "":
			told = true
			tell("the pod waits for a node: " + why)
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// waiting says why a pod cannot be used yet, if it cannot.
func waiting(pod *core.Pod) (why string, hopeless bool) {
	if why := ending(pod); why != "" {
		return "it " + why, true
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == core.PodScheduled && condition.Status == core.ConditionFalse {
			return cmp.Or(condition.Message, "it is not scheduled"), false
		}
	}
	if len(pod.Status.ContainerStatuses) < len(pod.Spec.Containers) {
		why = "it is pending"
	}
	for _, s := range pod.Status.ContainerStatuses {
		last, wait := cmp.Or(s.State.Terminated, s.LastTerminationState.Terminated), s.State.Waiting
		switch {
		case s.State.Running != nil:
		case last != nil && last.ExitCode != killed:
			return strings.TrimSpace(fmt.Sprintf("its container ended with status %d: %s", last.ExitCode, cmp.Or(last.Message, last.Reason))), true
		case wait != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}, wait.Reason):
			return cmp.Or(wait.Message, wait.Reason), true
		case wait != nil:
			why = cmp.Or(wait.Message, wait.Reason, "it is pending")
		default:
			why = "a container is being restarted"
		}
	}
	return why, false
}

// killed is the status of a container that got SIGKILL, as for want of memory.
const killed = 137

// ending says, after the pod's name, why it is over for good, if it is.
func ending(pod *core.Pod) string {
	gaveUp := func(s core.ContainerStatus) bool {
		return s.State.Terminated != nil && s.State.Terminated.ExitCode == 0
	}
	switch status := pod.Status; {
	case pod.DeletionTimestamp != nil:
		return "was deleted"
	case status.Reason == "DeadlineExceeded", outlived(pod):
		return "has expired, as kube_expiry_seconds says"
	case status.Phase == core.PodFailed:
		return "has failed: " + cmp.Or(status.Message, status.Reason, "a container ended")
	case status.Phase == core.PodSucceeded, slices.ContainsFunc(status.ContainerStatuses, gaveUp):
		return "has ended, since nothing reached it for as long as remote_grace_seconds says"
	}
	return ""
}

// outlived is true before the status says so, while the kubelet is still ending the containers.
func outlived(pod *core.Pod) bool {
	limit, start := pod.Spec.ActiveDeadlineSeconds, pod.Status.StartTime
	return limit != nil && start != nil && time.Since(start.Time) >= time.Duration(*limit)*time.Second
}

// fate says why a pod is over, if it is. The record lags behind the end of a session, so it is asked for a while.
func (c *cluster) fate(ctx context.Context, was *core.Pod) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for {
		pod, err := c.get(ctx, was.Name)
		if apierrors.IsNotFound(err) || err == nil && pod.UID != was.UID {
			return "was deleted"
		} else if err == nil && ending(pod) != "" {
			return ending(pod)
		} else if pause(ctx) != nil {
			return ""
		}
	}
}
