package wizard

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/cmd/bulkhead/internal/keys/oauth"
)

// lookPatience is how long a local server has to list its models.
const lookPatience = 3 * time.Second

// server is a model server that the user may be running.
type server struct {
	title, provider, baseURL string
	models                   []string
}

// localServers lists where to look. BULKHEAD_LOCAL_SERVERS takes the place of the usual ports.
func localServers() (servers []server) {
	host, listed := strings.TrimSpace(os.Getenv("OLLAMA_HOST")), strings.TrimSpace(os.Getenv("BULKHEAD_LOCAL_SERVERS"))
	if host != "" || listed == "" {
		servers = append(servers, server{title: "Ollama", provider: "ollama", baseURL: serverURL(host, "11434")})
	}
	if listed == "" {
		return append(servers, server{title: "LM Studio", provider: "compatible", baseURL: "http://localhost:1234/v1"},
			server{title: "llama-server", provider: "compatible", baseURL: "http://localhost:8080/v1"})
	}
	for address := range strings.SplitSeq(listed, ",") {
		if address = strings.TrimSpace(address); address != "" && !strings.EqualFold(address, "none") {
			servers = append(servers, server{title: "the server", provider: "compatible", baseURL: serverURL(address, "80")})
		}
	}
	return servers
}

// serverURL completes an address as Ollama does. One that means "listen everywhere" is this machine.
func serverURL(address, port string) string {
	bare := !strings.Contains(address, "://")
	if bare {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if bare || u.Port() != "" {
		host := u.Hostname()
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "localhost"
		}
		u.Host = net.JoinHostPort(host, cmp.Or(u.Port(), port))
	}
	u.Path = cmp.Or(strings.TrimRight(u.Path, "/"), "/v1")
	return u.String()
}

// answering asks all at once, and sends no key.
func answering(ctx context.Context, client *http.Client, servers []server) []server {
	var looks sync.WaitGroup
	for i := range servers {
		looks.Go(func() { servers[i].models, _ = listModels(ctx, client, servers[i].baseURL) }) // most are not running
	}
	looks.Wait()
	return slices.DeleteFunc(servers, func(s server) bool { return len(s.models) == 0 })
}

func listModels(ctx context.Context, client *http.Client, baseURL string) (ids []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, lookPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(baseURL, "/")+"/models", nil)
	if err != nil {
		return nil, err
	}
	list, err := oauth.Fetch[struct{ Data []struct{ ID string } }](client, request)
	for _, model := range list.Data {
		if validModel(model.ID) && !strings.Contains(model.ID, "embed") {
			ids = append(ids, model.ID)
		}
	}
	return ids, err
}
