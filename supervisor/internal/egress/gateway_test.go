package egress

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

func TestOnlyKnownHeadersCross(t *testing.T) {
	seen := make(chan *http.Request, 1)
	p := newProvider(t, false, func(w http.ResponseWriter, r *http.Request) {
		seen <- r
		w.Header().Set("Set-Cookie", "a=b")
		w.Header().Set(wire.GatewayHeader, wire.GatewayFatal)
		w.Header().Set("Retry-After", "3")
		_, _ = w.Write(must(io.ReadAll(r.Body)))
	})
	endpoint := endpointAt(p.URL + "/team/v1/chat?api-version=2")
	endpoint.AuthHeader, endpoint.Headers = "Api-Key", map[string]vault.Secret{"X-Team": vault.NewSecret("blue", "headers")}
	request := post(plainBody)
	request.Header = http.Header{
		"Authorization": {"Bearer the-agents"}, "Api-Key": {"the-agents"}, "Cookie": {"c"}, "Content-Encoding": {"gzip"},
		"Content-Type": {"application/json; charset=utf-16"}, "Accept": {"text/event-stream"}, "Anthropic-Version": {"2023-06-01"},
		"Anthropic-Beta": {"mcp-client-2025-04-04, interleaved-thinking-2025-05-14", "files-api-2025-04-14"},
	}
	got := newAgent(t, endpoint).do(t, request)
	got.want(t, "", plainBody)
	want := http.Header{
		"Api-Key": {testKey}, "X-Team": {"blue"}, "User-Agent": {"bulkhead/" + wire.Build()}, "Content-Type": {"application/json"},
		"Content-Length": {fmt.Sprint(len(plainBody))}, "Accept": {"text/event-stream"},
		"Anthropic-Version": {"2023-06-01"}, "Anthropic-Beta": {"interleaved-thinking-2025-05-14"},
	}
	if r := <-seen; !reflect.DeepEqual(r.Header, want) || r.RequestURI != "/team/v1/chat?api-version=2" {
		t.Errorf("the provider got %s %v", r.RequestURI, r.Header)
	}
	if got.header.Get("Set-Cookie") != "" || got.header.Get("Retry-After") != "3" {
		t.Errorf("the agent got %v", got.header)
	}
}

func TestRefusedRequestsNeverLeave(t *testing.T) {
	p := newProvider(t, false, sayProtocol)
	a := newAgent(t, endpointAt(p.URL))
	for _, target := range []string{
		"GET " + chatURL, "PUT " + chatURL, "POST " + chatURL + "?x=1", "POST " + chatURL + "/../../files",
		"POST http://" + wire.GatewayHost + "/responses", "POST http://other.test/chat/completions",
	} {
		method, address, _ := strings.Cut(target, " ")
		a.do(t, must(http.NewRequest(method, address, strings.NewReader(plainBody)))).want(t, wire.GatewayFatal, "only POST")
	}
	a.do(t, post(`{"model":"m:online"}`)).want(t, wire.GatewayFatal, "/model", "m:online")
	a.do(t, post(plainBody+strings.Repeat(" ", maxBody+1-len(plainBody)))).want(t, wire.GatewayFatal, "32 MiB")
	big := post(plainBody)
	big.Header.Set("X-Big", strings.Repeat("x", 2*maxHeader))
	if got := a.do(t, big); got.status != http.StatusRequestHeaderFieldsTooLarge || p.requests.Load() != 0 {
		t.Fatalf("got %d, and %d requests left", got.status, p.requests.Load())
	}
	a.do(t, post(plainBody)).want(t, "", "HTTP/1.1")
}

func TestAllowCountsRequestsAcrossAgents(t *testing.T) {
	p := newProvider(t, false, sayProtocol)
	gateway := must(NewGateway(endpointAt(p.URL), wire.Model{Protocol: wire.ChatCompletions, ID: "m"}, new(vault.Vault), slog.New(slog.DiscardHandler)))
	a := connect(t, gateway)
	a.do(t, post(plainBody)).want(t, wire.GatewayFatal, "no more requests")
	gateway.Allow(2)
	a.do(t, post(plainBody)).want(t, "")
	a.session.Close()
	<-a.served
	a = connect(t, gateway)
	a.do(t, post(plainBody)).want(t, "")
	a.do(t, post(plainBody)).want(t, wire.GatewayFatal, "no more requests")
	if p.requests.Load() != 2 || p.connections.Load() != 1 {
		t.Fatalf("%d requests on %d connections, want 2 on 1", p.requests.Load(), p.connections.Load())
	}
}

func TestConcurrentRequestsAreBounded(t *testing.T) {
	var active atomic.Int64
	full := make(chan struct{})
	release := sync.OnceFunc(func() { close(full) })
	a := newAgent(t, endpointAt(newProvider(t, false, func(http.ResponseWriter, *http.Request) {
		defer active.Add(-1)
		if n := active.Add(1); n > maxRequests {
			t.Errorf("%d requests at once", n)
		} else if n == maxRequests {
			release()
		}
		<-full
	}).URL))
	var group sync.WaitGroup
	for range 3 * maxConnections {
		group.Go(func() {
			request := post(plainBody)
			request.Close = true
			a.do(t, request).want(t, "")
		})
	}
	group.Wait()
}

func TestErrorAnswers(t *testing.T) {
	elsewhere := newProvider(t, false, sayProtocol)
	for _, c := range []struct {
		status           int
		body, kind, want string
	}{
		{401, "bad key", wire.GatewayFatal, "rejected the key from MY_KEY (401)"},
		{403, "", wire.GatewayFatal, "MY_KEY"},
		{400, `[{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}]`, wire.GatewayFatal, "MY_KEY"},
		{307, "", wire.GatewayFatal, "redirect"},
		{400, "prompt is too long", "", "prompt is too long Bearer [redacted]"},
		{429, "slow down", "", "slow down"},
	} {
		p := newProvider(t, false, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body, " ", r.Header.Get("Authorization"))
		})
		got := newAgent(t, endpointAt(p.URL)).do(t, post(plainBody))
		if got.want(t, c.kind, c.want); c.kind == "" && got.status != c.status {
			t.Errorf("%d became %d", c.status, got.status)
		}
	}
	if elsewhere.requests.Load() != 0 {
		t.Fatal("a redirect was followed")
	}
}

func TestMissingOptionalKeyIsNamed(t *testing.T) {
	endpoint := endpointAt(newProvider(t, false, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, len(r.Header.Values("Authorization")), " headers")
	}).URL)
	endpoint.Key = vault.NewSecret("", "BULKHEAD_API_KEY")
	newAgent(t, endpoint).do(t, post(plainBody)).want(t, wire.GatewayFatal, "0 headers", "Set BULKHEAD_API_KEY")
}

func TestStreamsArriveAtOnceAndEndTogether(t *testing.T) {
	for _, who := range []string{"provider", "request", "agent"} {
		t.Run(who+" ends", func(t *testing.T) {
			cut, ended := make(chan struct{}), make(chan struct{})
			a := newAgent(t, endpointAt(newProvider(t, false, func(w http.ResponseWriter, r *http.Request) {
				defer close(ended)
				_, _ = io.Copy(io.Discard, r.Body)
				fmt.Fprint(flusher{w}, "data: 1\n")
				select {
				case <-cut:
					panic(http.ErrAbortHandler)
				case <-r.Context().Done():
				}
			}).URL))
			response, err := a.Do(post(plainBody))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			stream := bufio.NewReader(response.Body)
			if line := must(stream.ReadString('\n')); line != "data: 1\n" {
				t.Fatal(line)
			}
			switch who {
			case "provider":
				close(cut)
				if _, err := io.ReadAll(stream); err == nil {
					t.Fatal("a cut stream looked whole")
				}
			case "request":
				response.Body.Close()
			case "agent":
				a.session.Close()
			}
			<-ended
		})
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	a := newAgent(b, endpointAt(newProvider(b, false, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, "data: [DONE]\n\n")
	}).URL))
	for b.Loop() {
		a.do(b, post(plainBody)).want(b, "")
	}
}
