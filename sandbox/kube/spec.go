package kube

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead/sandbox"
	"bulkhead/sandbox/kube/inpod"
)

const (
	managerLabel, manager = "app.kubernetes.io/managed-by", "bulkhead"
	// specNote has a hash of the spec as it was asked for, by which a session knows its pod again.
	specNote = "bulkhead/spec"
)

// restricted is what every pod of ours has: the Pod Security level of that name, and nothing of the cluster's.
func restricted(name string, o options) *core.Pod {
	pod := &core.Pod{
		TypeMeta:   meta.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: meta.ObjectMeta{Name: name, Namespace: o.namespace, Labels: map[string]string{managerLabel: manager}},
		Spec: core.PodSpec{
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			NodeSelector:                  map[string]string{core.LabelOSStable: "linux"},
			TerminationGracePeriodSeconds: new(int64(2)),
			SecurityContext: &core.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: &o.user, RunAsGroup: &o.user,
				SeccompProfile: &core.SeccompProfile{Type: core.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	if o.runtimeClass != "" {
		pod.Spec.RuntimeClassName = &o.runtimeClass
	}
	return pod
}

func sealed(name string, o options, args ...string) core.Container {
	return core.Container{
		Name: name, Image: o.image, ImagePullPolicy: core.PullIfNotPresent, WorkingDir: "/",
		Command:                  append([]string{inpod.Program, inpod.Role}, args...),
		TerminationMessagePolicy: core.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &core.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &core.Capabilities{Drop: []core.Capability{"ALL"}},
		},
		Resources: core.ResourceRequirements{
			Requests: core.ResourceList{core.ResourceCPU: resource.MustParse("10m"), core.ResourceMemory: resource.MustParse("32Mi")},
			Limits:   core.ResourceList{core.ResourceMemory: resource.MustParse("256Mi")},
		},
	}
}

// podFor is a session's pod. It is pure.
func podFor(name string, o options, l layout) *core.Pod {
	pod := restricted(name, o)
	// A container that the kernel kills comes back. One that has waited in vain ends well, and stays ended.
	pod.Spec.RestartPolicy, pod.Spec.ActiveDeadlineSeconds = core.RestartPolicyOnFailure, new(int64(o.expiry.Seconds()))
	empty := func(name string, size resource.Quantity) core.Volume {
		return core.Volume{Name: name, VolumeSource: core.VolumeSource{EmptyDir: &core.EmptyDirVolumeSource{SizeLimit: &size}}}
	}
	work, small := empty("work", o.storage), resource.MustParse("1Mi")
	if o.claim != "" {
		work.VolumeSource = core.VolumeSource{PersistentVolumeClaim: &core.PersistentVolumeClaimVolumeSource{ClaimName: o.claim}}
		pod.Spec.SecurityContext.FSGroup, pod.Spec.SecurityContext.FSGroupChangePolicy = &o.user, new(core.FSGroupChangeOnRootMismatch)
	}
	pod.Spec.Volumes = []core.Volume{work, empty("cache", o.storage), empty("data", o.storage), empty("life", small), empty("tmp", o.temp)}
	// Most images close /root to other users.
	underRoot := l.volume != "/root" && sandbox.Within(l.volume, "/root")
	if underRoot {
		pod.Spec.Volumes = append(pod.Spec.Volumes, empty("root", small))
	}
	for _, c := range containers() {
		made := sealed(c.name, o, inpod.Hold, strconv.Itoa(int(o.grace.Seconds())))
		mount := func(name, at string, access sandbox.Access) {
			if access != "" {
				made.VolumeMounts = append(made.VolumeMounts, core.VolumeMount{Name: name, MountPath: at, ReadOnly: access == sandbox.ReadOnly})
			}
		}
		if c.exec {
			made.Resources.Limits[core.ResourceMemory] = o.ceiling
		} else if c.work != "" {
			made.Resources.Limits[core.ResourceMemory] = resource.MustParse("1Gi")
		}
		if c.exec && c.work == sandbox.ReadWrite {
			if made.Resources.Requests = (core.ResourceList{core.ResourceCPU: o.cpu, core.ResourceMemory: o.memory}); l.volume != "/tmp" {
				mount("tmp", "/tmp", sandbox.ReadWrite)
			}
		}
		if underRoot && c.work != "" {
			mount("root", "/root", sandbox.ReadWrite)
		}
		mount("work", l.volume, c.work)
		mount("cache", inpod.Cache, c.cache)
		mount("data", inpod.Data, c.data)
		mount("life", inpod.Life, sandbox.ReadWrite)
		pod.Spec.Containers = append(pod.Spec.Containers, made)
	}
	encoded, _ := json.Marshal(pod.Spec) // a spec always encodes
	sum := sha256.Sum256(encoded)
	pod.Annotations = map[string]string{specNote: hex.EncodeToString(sum[:16])}
	return pod
}

// witnessFor is a pod that listens, and that the session's must be unable to reach. It goes with its owner.
func witnessFor(owner *core.Pod, o options) *core.Pod {
	pod := restricted("", o)
	pod.GenerateName = owner.Name + "-witness-"
	pod.OwnerReferences = []meta.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: owner.Name, UID: owner.UID}}
	pod.Spec.RestartPolicy, pod.Spec.Containers = core.RestartPolicyNever, []core.Container{sealed(bare, o, inpod.Witness)}
	return pod
}
