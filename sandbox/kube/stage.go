package kube

import (
	"context"
	"maps"

	"bulkhead/airgap"
	"bulkhead/sandbox"
	"bulkhead/sandbox/kube/inpod"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/sandboxtest"
)

// stageDir is the volume of a pod that is only checked.
const stageDir = "/check"

// Stage implements verify.Stager. The checks get a pod like the session's, with an empty volume in the place of the workspace.
func (b *Backend) Stage(ctx context.Context, t *sandboxtest.Target) (leave func(), err error) {
	staged := &Backend{Grace: b.Grace, Tell: func(sandbox.RemoteNews) {}, empty: true}
	q := sandbox.Query{Workspace: stageDir, Options: maps.Clone(t.Options), Limits: t.Limits}
	delete(q.Options, "kube_claim")
	q.Options["kube_waive_network_policy"] = "true" // the session's own pod has been through that
	if _, err := staged.Probe(ctx, q); err != nil {
		staged.Close()
		return nil, err
	}
	outside, err := staged.cluster.link(staged.life, staged.pod.Name, "shell", []string{inpod.Program, launcher.Role}, staged.loser())
	if err == nil {
		_, err = outside.Choose(ctx, "off", sandbox.Query{Workspace: stageDir, Program: inpod.Program, CacheDir: inpod.Cache})
	}
	if err != nil {
		staged.Close()
		return nil, err
	}
	t.Backend, t.Outside = verbatim{staged}, unconfined{verbatim{staged}, outside}
	t.Program, t.Dir, t.Environ, t.Options, t.Limits = inpod.Program, stageDir, []string{"PATH=/usr/local/bin:/usr/bin:/bin"}, nil, sandbox.Limits{}
	return staged.Close, nil
}

// verbatim sends queries whole, since those of the checks are in the pod's own terms.
type verbatim struct{ *Backend }

func (v verbatim) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	return v.survey(ctx, q)
}

// unconfined starts the controls, with nothing but the walls of the shell's container.
type unconfined struct {
	verbatim
	peer *airgap.Peer
}

func (u unconfined) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	return u.peer.Start(ctx, s)
}
