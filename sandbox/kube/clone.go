package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"bulkhead/airgap"
	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/kube/ferry"
	"bulkhead/sandbox/kube/inpod"
	"bulkhead/sandbox/local"
)

// shore is a machine on which the ferry's steps run.
type shore struct {
	start   func(context.Context, sandbox.Spec) (sandbox.Process, error)
	facts   sandbox.Facts
	program string
	temp    string
}

// step is one of the ferry's workers.
type step struct {
	sandbox.Process
	said *head
	stop func() bool
}

func rowOf(name string) policy.Row {
	row := policy.Row{Worker: "ferry", Effects: policy.ReadFs, Extras: policy.Programs | policy.History}
	switch name {
	case ferry.Unpack:
		row.Effects |= policy.WriteFs
	case ferry.Land: // it has the repository, and no work tree
		row.Effects, row.Extras = policy.Pure, policy.Programs|policy.Repositories
	}
	return row
}

func (s shore) begin(ctx context.Context, name string, order ferry.Order) (*step, error) {
	grant, said := grants.Derive(s.facts, rowOf(name)), newHead()
	grant.Mounts = append(grant.Mounts, sandbox.Mount{Path: s.temp, Access: sandbox.ReadWrite, Purpose: sandbox.ForData})
	if order.Warden != "" {
		grant.Mounts = append(grant.Mounts, sandbox.Mount{Path: order.Warden, Access: sandbox.ReadOnly, Purpose: sandbox.ForData})
	}
	started, err := s.start(ctx, sandbox.Spec{Program: s.program, Args: []string{ferry.Role, name}, Grant: grant, Stderr: said})
	if err != nil {
		return nil, err
	}
	order.Temp = s.temp
	_ = ferry.WriteLine(started.Stream(), order) // its bill, or the lack of one, says more
	return &step{started, said, context.AfterFunc(ctx, started.Kill)}, nil
}

func (s *step) bill() (ferry.Bill, error) {
	bill, err := ferry.ReadLine[ferry.Bill](s.Stream())
	if errors.Is(err, io.EOF) {
		err = cmp.Or(s.Wait(), err)
	}
	return bill, s.said.explain(err)
}

// send copies its pack to another step, and ends that one if the pack is cut short.
func (s *step) send(to *step) error {
	n, err := io.Copy(to.Stream(), io.LimitReader(s.Stream(), ferry.MaxPack))
	if err != nil {
		to.Kill()
		return to.said.explain(cmp.Or(to.Wait(), err))
	} else if n == ferry.MaxPack {
		err = fmt.Errorf("it takes more than %d GiB", ferry.MaxPack>>30)
	} else {
		err = s.said.explain(s.Wait())
	}
	if err != nil {
		to.Kill()
	}
	return err
}

func (s *step) close() {
	s.stop()
	s.Kill()
	_ = s.Stream().Close()
}

// clone is the user's repository, of which a pod has a copy.
type clone struct {
	here shore
	repo sandbox.Repo
	hide []string
	// stem names the session's branches, and home is the one in use.
	stem string
	home ferry.Branch
	// left is what the last save said that it could not carry.
	left string
}

// newClone finds the repository, and a sandbox on this machine in which git may read it.
func newClone(ctx context.Context, q sandbox.Query, session string) (*clone, error) {
	q.WarmCaches, q.Packages, q.Named, q.Documents, q.Options, q.Limits = false, false, nil, nil, nil, sandbox.Limits{}
	q.AllowRead, q.AllowWrite, q.SavedRead, q.SavedWrite = nil, nil, nil, nil
	backend, facts, err := local.Choose(ctx, "auto", q)
	if err != nil {
		return nil, err
	}
	c := &clone{here: shore{backend.Start, facts, q.Program, facts.Scratch}, hide: q.Hide, stem: "bulkhead/" + session}
	for _, repo := range facts.Repos.List {
		if sandbox.Within(facts.Workspace, repo.Tree) && len(repo.Tree) > len(c.repo.Tree) {
			c.repo = repo
		}
	}
	const otherwise = "Or name a volume claim that has the project, with kube_claim."
	if c.repo.Tree == "" {
		err = fmt.Errorf("cannot clone the workspace into a pod: it is not in a git repository\nRun `git init` there. %s", otherwise)
	} else if c.repo.Private == "" {
		err = fmt.Errorf("cannot clone the workspace into a pod: no branch could be written to its repository\n%s", strings.Join(append(facts.Repos.Notes, otherwise), "\n"))
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *clone) close() { _ = os.RemoveAll(c.here.temp) } // it is in the cache, which may be cleared at any time

func inPod(b *Backend, facts sandbox.Facts) shore {
	return shore{b.Start, facts, inpod.Program, inpod.Ferry}
}

// out gives a pod its clone, unless it has one. It returns what the user should know.
func (c *clone) out(ctx context.Context, there shore) (notes []string, _ error) {
	pack, err := c.here.begin(ctx, ferry.Pack, ferry.Order{Stem: c.stem, Hide: c.hide, Warden: c.here.facts.DataOf(policy.Warden())})
	if err != nil {
		return nil, err
	}
	defer pack.close()
	bill, err := pack.bill()
	if err != nil {
		return nil, err
	}
	c.home = bill.Home
	unpack, err := there.begin(ctx, ferry.Unpack, ferry.Order{Sent: bill})
	if err != nil {
		return nil, err
	}
	defer unpack.close()
	if wanted, err := unpack.bill(); err != nil || wanted.Tree == "" {
		return nil, prefixed("in the pod, ", err)
	} else if err := pack.send(unpack); err != nil {
		return nil, err
	}
	if c.home.Tip != "" && !c.home.Merged {
		notes = append(notes, "the pod starts from the branch "+c.home.Name+", and not from your work tree\nTo start from that, merge or delete the branch.")
	}
	if len(bill.Left) > 0 {
		notes = append(notes, "these may hold secrets, or are repositories of their own, and were not sent to the pod: "+strings.Join(bill.Left, ", "))
	}
	return notes, prefixed("in the pod, ", unpack.said.explain(unpack.Wait()))
}

// back brings the pod's work to the branch. It returns what the user should know.
func (c *clone) back(ctx context.Context, there shore) (notes []string, _ error) {
	collect, err := there.begin(ctx, ferry.Collect, ferry.Order{Home: c.home})
	if err != nil {
		return nil, err
	}
	defer collect.close()
	bill, err := collect.bill()
	if left := airgap.Plain(strings.Join(bill.Left, ", ")); err == nil && left != c.left && left != "" {
		c.left, notes = left, []string{"these are repositories of their own, and do not come back from the pod: " + left}
	}
	if err != nil || bill.Tip == "" {
		return notes, prefixed("in the pod, ", err)
	}
	land, err := c.here.begin(ctx, ferry.Land, ferry.Order{Stem: c.stem, GitDir: c.repo.Common, Home: c.home, Sent: ferry.Bill{Tip: bill.Tip}})
	if err != nil {
		return notes, err
	}
	defer land.close()
	if err := collect.send(land); err != nil {
		return notes, err
	}
	landed, err := land.bill()
	if err != nil {
		return notes, err
	}
	if landed.Home.Name != c.home.Name || c.home.Tip == "" || c.home.Merged {
		notes = append(notes, fmt.Sprintf("the pod's changes are on the branch %s\nYour work tree is as it was. See them with `git diff HEAD...%[1]s`.", landed.Home.Name))
	}
	if landed.Home.Name != c.home.Name && c.home.Tip != "" {
		notes = append(notes, "the branch "+c.home.Name+" stays as it is, since you have taken it over or it has commits that the pod has dropped")
	}
	c.home = landed.Home
	return notes, nil
}

func prefixed(prefix string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s%w", prefix, err)
}
