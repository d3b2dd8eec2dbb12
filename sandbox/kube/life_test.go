package kube

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	core "k8s.io/api/core/v1"
)

func TestOtherSettingsDoNotDeleteAPodsUnsavedWork(t *testing.T) {
	l := layout{"/app", "/app", "/app"}
	for name, c := range map[string]struct {
		claim    string
		phase    core.PodPhase
		replaced bool
	}{
		"a clone":             {"", core.PodRunning, false},
		"a claim":             {"project", core.PodRunning, true},
		"one that never ran":  {"", core.PodPending, true},
		"one that has failed": {"", core.PodFailed, true},
	} {
		o := optionsWith(t, "kube_claim", c.claim)
		old := podFor("pod", o, l)
		old.Status.Phase = c.phase
		var deleted atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete {
				deleted.Store(true)
			} else if r.Method == http.MethodGet && deleted.Load() {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(old)
		}))
		t.Cleanup(server.Close)
		o.image, o.kubeconfig = "another", filepath.Join(t.TempDir(), "config")
		const config = "apiVersion: v1\nkind: Config\ncurrent-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]"
		check(t, os.WriteFile(o.kubeconfig, fmt.Appendf(nil, config, server.URL), 0o600))
		cluster, err := connect(o, nil)
		check(t, err)
		_, _, err = cluster.acquire(t.Context(), podFor("pod", o, l))
		if deleted.Load() != c.replaced || (err == nil) != c.replaced || err != nil && !strings.Contains(err.Error(), "not saved") {
			t.Errorf("%s: deleted is %v, and the error %v", name, deleted.Load(), err)
		}
	}
}
