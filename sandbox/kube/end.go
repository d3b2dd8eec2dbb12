package kube

import (
	"context"
	"errors"
	"fmt"

	core "k8s.io/api/core/v1"

	"bulkhead/airgap"
	"bulkhead/sandbox"
)

// Save brings a clone's changes to the session's branch. The user is told of a failure.
func (b *Backend) Save(ctx context.Context) error {
	b.ferrying.Lock()
	defer b.ferrying.Unlock()
	if !b.ready.Load() || b.clone == nil {
		return nil
	} else if b.life.Err() != nil {
		return context.Cause(b.life)
	}
	ctx, cancel := context.WithTimeout(ctx, saving)
	defer cancel()
	notes, err := b.clone.back(ctx, inPod(b, b.facts))
	if b.note(notes...); err != nil && b.life.Err() == nil {
		b.note(fmt.Sprintf("cannot bring the pod's changes back: %v\nThey are tried again. If they are still there at the end, the pod is kept for %v, and --continue goes back to it.", err, b.options.grace))
	}
	return err
}

// loser returns what a link to the present pod calls if it breaks. Only the first is heard.
func (b *Backend) loser() func(why error) {
	life := b.life
	return func(why error) {
		b.losing.Lock()
		defer b.losing.Unlock()
		if life.Err() == nil {
			b.lose(why)
		}
	}
}

// lose reports that a link has broken, and ends the others. A new Backend takes the pod again, if that still runs.
func (b *Backend) lose(why error) {
	name := b.options.namespace + "/" + b.pod.Name
	text, hint := fmt.Sprintf("the link to the pod %s broke: %v", name, why),
		fmt.Sprintf("If the pod still runs, the next call goes back to it. It waits for %v.", b.options.grace)
	if fate := b.cluster.fate(b.life, b.pod); fate != "" {
		text, hint = "the pod "+name+" "+fate, "The next call makes a new one, from what was last saved to the session's branch."
		if b.options.claim != "" {
			hint = "The next call makes a new one, on the same claim."
		}
	}
	if text = airgap.Plain(text); !b.ready.Load() {
		b.end(unavailable(text, "`bulkhead doctor` tries again."))
		return
	}
	b.Tell(sandbox.RemoteNews{Host: Name, State: sandbox.Lost, Text: text + "\n" + hint})
	b.end(errors.New(text))
}

// Close saves, and deletes the pod. One that has work which could not be saved is left to expire.
func (b *Backend) Close() {
	b.probing.Lock()
	defer b.probing.Unlock()
	if b.ready.Load() {
		saved := b.Save(context.Background()) == nil
		b.release(saved && b.life.Err() == nil) // after a loss, the next Backend may have it already
	}
}

func (b *Backend) release(withPod bool) {
	if b.end != nil {
		b.end(errClosed)
	}
	b.losing.Lock()
	defer b.losing.Unlock()
	if withPod && b.pod != nil {
		b.discard(b.pod)
	}
	if b.clone != nil {
		b.clone.close()
	}
	if !b.ready.Load() {
		b.pod, b.clone, b.adopted = nil, nil, false
	}
}

func (b *Backend) discard(pod *core.Pod) {
	ctx, cancel := context.WithTimeout(context.Background(), leaving)
	defer cancel()
	_ = b.cluster.remove(ctx, pod) // it expires
}
