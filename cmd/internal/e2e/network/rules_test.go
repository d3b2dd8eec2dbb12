//go:build linux

package network

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
)

// everyWay fetches a URL as a plain request, through a tunnel, and by SOCKS.
func everyWay(address string) string {
	return fmt.Sprintf(`curl -fs %[1]s; curl -fsp %[1]s; curl -fs -x "socks5h://${HTTP_PROXY#http://}" %[1]s`, address)
}

func TestRulesHoldOnEveryWayOut(t *testing.T) {
	for name, as := range map[string]func(testing.TB) *harness.User{"root": harness.AsRoot, "ordinary": harness.Ordinary} {
		for _, backend := range []string{"auto", "landlock"} {
			t.Run(name+" "+backend, func(t *testing.T) {
				t.Parallel()
				u := as(t)
				u.NeedSandbox(backend)
				var listed, unlisted greeter
				allowed, other := serve(t, &listed), serve(t, &unlisted)
				r := shell(u, everyWay("http://"+allowed)+";"+everyWay("http://"+other), "--sandbox", backend, "--allow-host", allowed)
				if r.Stdout != "hello\nhello\nhello\n" || unlisted.Load() != 0 || strings.Count(r.Stderr, "--allow-host "+other) != 1 {
					t.Fatalf("the unlisted host had %d requests: %s", unlisted.Load(), r)
				}
				seen := map[string]int{}
				for _, c := range connections(t, u) {
					seen[fmt.Sprint(c.Host, c.State, c.Received >= 6)]++
				}
				if seen[allowed+"allowedfalse"] != 3 || seen[allowed+"endedtrue"] != 3 || seen[other+"refusedfalse"] != 3 {
					t.Errorf("the ledger has %v", seen)
				}
			})
		}
	}
}

func TestAllowedLoopbackAnswersWithoutTheProxy(t *testing.T) {
	u := newUser(t)
	host := serve(t, new(greeter))
	script := "curl -fs --noproxy '*' http://" + host
	if r := shell(u, script); r.Code == 0 {
		t.Error(r)
	}
	if r := shell(u, script, "--allow-host", host); r.Stdout != "hello\n" {
		t.Error(r)
	}
}

func TestPackagesStandsForTheUsersRegistries(t *testing.T) {
	u := newUser(t)
	harness.Need(t, "npm")
	registry, other := serve(t, new(greeter)), serve(t, new(greeter))
	u.Write(filepath.Join(u.Home, ".npmrc"), "registry=http://"+registry+"/\n")
	u.Write(".npmrc", "registry=http://"+other+"/\n")
	r := shell(u, "curl -fs http://"+registry+"; curl -fs http://"+other, "--allow-host", "@packages")
	if r.Stdout != "hello\n" || !strings.Contains(r.Stderr, "--allow-host "+other) {
		t.Error(r)
	}
}

func TestThroughACompanysProxy(t *testing.T) {
	u := newUser(t)
	company := behindCompany(t, u, `allow_host = ["*.corp.test"]`)
	company.Handle("wiki.corp.test", new(greeter))
	company.Handle("corp.test", new(greeter))
	r := shell(u, "curl -fsS https://wiki.corp.test/a; curl -fsS http://wiki.corp.test/b; curl -s https://corp.test/; env")
	harness.Has(t, r.String(), "hello\nhello\n", "--allow-host corp.test:443")
	if seen := company.Seen(); !slices.Equal(seen, []string{"GET https://wiki.corp.test/a", "GET http://wiki.corp.test/b"}) || strings.Contains(r.Stdout, "staff:") {
		t.Errorf("the proxy saw %q\n%s", seen, r)
	}
	u.Env = append(u.Env, "HTTP_PROXY="+strings.Replace(company.URL, url.QueryEscape(inspecting.Password), "wrong", 1))
	harness.Has(t, shell(u, "curl -s http://wiki.corp.test/").Stdout, "407", "from HTTP_PROXY")
}

func TestAnswerFollowsTheEndOfInput(t *testing.T) {
	u := newUser(t)
	harness.Need(t, "node")
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			n, _ := io.Copy(io.Discard, conn)
			fmt.Fprint(conn, n)
			conn.Close()
		}
	}()
	r := shell(u, fmt.Sprintf(`node -e 'require("net").connect(%d, "127.0.0.2").end(Buffer.alloc(9e6)).pipe(process.stdout)'`, listener.Addr().(*net.TCPAddr).Port),
		"--allow-host", listener.Addr().String())
	if r.Stdout != "9000000" {
		t.Error(r)
	}
}

func TestMoreClientsThanChannels(t *testing.T) {
	u := newUser(t)
	var g greeter
	host := serve(t, &g)
	r := shell(u, "for i in 1 2 3; do curl -fsp -Z --parallel-immediate --parallel-max 250 -H 'Connection: close' 'http://"+host+"/[1-250]' & done; wait", "--allow-host", host)
	if n := strings.Count(r.Stdout, "hello"); n != 750 {
		t.Errorf("%d answers, and: %s", n, r.Stderr)
	}
}

func zeros(size int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(size))
		for block := make([]byte, 1<<20); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	})
}

func TestAbandonedDownloadsAreRecorded(t *testing.T) {
	u := newUser(t)
	host := serve(t, zeros(1<<40))
	shell(u, "for way in -s -sp; do curl $way http://"+host+" | head -c 1; done", "--allow-host", host)
	if all := connections(t, u); len(all) != 4 || all[3].State != "ended" || all[3].Received == 0 {
		t.Errorf("the ledger has %v", all)
	}
}

// BenchmarkDownload takes each way in turn, at curl's own reckoning.
func BenchmarkDownload(b *testing.B) {
	u := harness.New(b)
	host := serve(b, zeros(512<<20))
	curl := "curl -fs -o /dev/null -w '%{speed_download}' http://" + host
	totals := map[string]float64{}
	for b.Loop() {
		for way, r := range map[string]harness.Result{
			"direct": u.Launch(u.Program("sh", "-c", curl)).Wait(), "plain": shell(u, curl, "--allow-host", host), "tunnel": shell(u, curl+" -p", "--allow-host", host),
		} {
			speed, err := strconv.ParseFloat(r.Stdout, 64)
			if err != nil || r.Code != 0 {
				b.Fatal(r)
			}
			totals[way] += speed / (1 << 20)
		}
	}
	for way, total := range totals {
		b.ReportMetric(total/float64(b.N), way+"-MiB/s")
	}
}
