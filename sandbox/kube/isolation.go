package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"

	"bulkhead/airgap"
	"bulkhead/sandbox"
)

// isolation says what holds in a pod. inside is the pod's own word for what Landlock does there.
func isolation(o options, l layout, asked, pod *core.Pod, inside sandbox.Isolation) sandbox.Isolation {
	is := sandbox.Isolation{
		Backend: Name, Strength: sandbox.Reduced,
		Layers: []string{"pod " + o.namespace + "/" + pod.Name, "image " + imageOf(pod), "a container for each kind of grant", "no service account token"},
		Limits: fmt.Sprintf("the pod's: %s of memory, %s of temp space, %s of files, for %v", &o.ceiling, &o.temp, &o.storage, o.expiry),
		Fix:    "A restricted pod can make no mounts or namespaces, so it has these gaps on any cluster.",
		Gaps: []string{
			"Whoever may exec in the namespace's pods, or runs the cluster, can read and change the workspace, and use your host rules while the session lasts.",
			"In the pod, commands can see whether a file exists, and change the mode and times of the workspace's files and of other workers' caches.",
			"Workers that share a container share its memory limit, and see each other's command lines.",
			"There is no private localhost: workers share the pod's ports, though none can connect to another's servers, and commands cannot use UDP or IPv6.",
		},
	}
	if o.runtimeClass != "" {
		is.Layers = append(is.Layers, "runtime class "+o.runtimeClass)
	}
	if o.claim == "" {
		is.Gaps = append(is.Gaps, "The clone's .git is writable. Only its commits and files come back.")
	} else {
		is.Gaps = append(is.Gaps, "On the claim, .git is writable, though its config and hooks are put back after each call, and for commands and servers hidden files can be read.")
	}
	if o.waived {
		is.Gaps = append(is.Gaps, "The NetworkPolicy is waived: only seccomp and Landlock keep commands from the cluster's network.")
	} else {
		is.Layers = append(is.Layers, "NetworkPolicy")
	}
	if l.workspace != l.tree && sandbox.Within(l.tree, "/tmp") {
		is.Gaps = append(is.Gaps, "There is no private /tmp, so programs that insist on it fail.")
	}
	if added := additions(asked, pod); len(added) > 0 {
		is.Gaps = append(is.Gaps, airgap.Plain("The cluster has added to the pod: "+strings.Join(added, ", ")+"."))
	}
	// These depend on the node's kernel, or on its image.
	for _, gap := range inside.Gaps {
		known := func(phrase string) bool { return strings.Contains(gap, phrase) }
		if slices.ContainsFunc([]string{"cannot use TCP", "can signal", "can be emptied", "cannot be renamed", "may hold tokens", "MCP servers"}, known) {
			is.Gaps = append(is.Gaps, "In the pod: "+gap)
		}
	}
	is.Layers = append(is.Layers, inside.Layers...)
	return is
}

// imageOf is the image that runs, by its digest where the node gives one.
func imageOf(pod *core.Pod) string {
	var id string
	if running := pod.Status.ContainerStatuses; len(running) > 0 {
		id = running[0].ImageID
	}
	return airgap.Plain(cmp.Or(id, pod.Spec.Containers[0].Image))
}

// additions names the containers and volumes that admission has put in, such as a mesh's proxy or a cloud's token.
func additions(asked, pod *core.Pod) (added []string) {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if !slices.ContainsFunc(asked.Spec.Containers, func(ours core.Container) bool { return ours.Name == c.Name }) {
			added = append(added, "the container "+c.Name)
		}
	}
	for _, v := range pod.Spec.Volumes {
		if !slices.ContainsFunc(asked.Spec.Volumes, func(ours core.Volume) bool { return ours.Name == v.Name }) {
			added = append(added, "the volume "+v.Name)
		}
	}
	return added
}
