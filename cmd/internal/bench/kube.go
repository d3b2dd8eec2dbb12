package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// kubeScenario is measured only if a cluster is named, and outside the benchmark's namespaces, since it needs the network.
const kubeScenario = "kube"

func measureKube(ctx context.Context, o options) (err error) {
	settings, err := os.ReadFile(o.kube)
	if err != nil {
		return fmt.Errorf("-kube names a settings file with image and kube_config: %w", err)
	}
	if o.bin, err = filepath.Abs(o.bin); err != nil {
		return err
	} else if o.dir, err = os.MkdirTemp(o.dir, "kube-"); err != nil {
		return err
	}
	defer os.RemoveAll(o.dir)
	b, err := newBench(ctx, o)
	if err != nil {
		return err
	} else if err := write(filepath.Join(b.bulkhead.home, ".config", "bulkhead", "config.toml"), string(settings)); err != nil {
		return err
	}
	const local = "this machine"
	steps := mixed(b.bulkhead, 8)
	for range o.rounds {
		for who, a := range map[string]agent{local: b.bulkhead, ours: b.bulkhead.with("--sandbox", "kube")} {
			t, err := a.session(ctx, b.workspace, steps)
			if err != nil {
				return err
			}
			b.recordTimes("start", who, t.start)
			for i := 3; i < len(steps); i++ { // the first call of each kind starts workers
				b.recordTimes(steps[i].call.Name, who, t.calls[i])
			}
		}
	}
	var rows []row
	for _, r := range [][2]string{{"start", "start to first request, with a new pod"}, {"bash", "a shell call"}, {"read", "a file read"}, {"edit", "an edit"}} {
		rows = append(rows, row{title: "Kubernetes: " + r[1], unit: "ms", figure: r[0], peer: series{r[0], local}})
	}
	printTable(os.Stdout, rows, b.samples)
	return nil
}
