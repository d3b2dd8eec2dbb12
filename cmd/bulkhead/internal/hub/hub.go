// Package hub installs skills and MCP servers. Whatever is fetched is fetched and parsed in a sandbox, and
// this package trusts nothing that comes out of it: it copies plain files within limits, and shows text as text.
// Nor does it trust a project's skills folder or lock file, which a model can write.
package hub

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/giturl"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/storage"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/wire"
)

const errandTime = 10 * time.Minute

// Hub is one command's way to the outside.
type Hub struct {
	// Flags are the user's. Of their grants, a sandbox gets only hosts, ports, credentials and the ssh-agent.
	Flags api.Flags
	Debug bool
	// Catalogue and Registry are the settings, or empty.
	Catalogue, Registry string
	// Stderr takes warnings, in Style.
	Stderr           io.Writer
	Style, CardStyle show.Style
	// Agree shows a card and returns nil if the user accepts it.
	Agree func(ctx context.Context, card, question string) error

	weaknessShown bool
	entries       []hub.Entry
}

// errand is an empty workspace for one job.
type errand struct {
	*Hub
	dir   string
	flags api.Flags
	// withheld names the hosts that were not granted.
	withheld []string
}

func (h *Hub) errand() (*errand, error) {
	dir, err := os.MkdirTemp("", "bulkhead-hub-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	given := h.Flags
	return &errand{Hub: h, dir: dir, flags: api.Flags{
		Workspace: dir, Sandbox: given.Sandbox, AllowHost: slices.Clone(given.AllowHost), AllowPort: slices.Clone(given.AllowPort),
		Credential: given.Credential, AllowSSHAgent: given.AllowSSHAgent,
	}}, nil
}

func (e *errand) close() {
	_, err := storage.RemoveAll(e.dir)
	if err = cmp.Or(err, storage.Forget(e.dir)); err != nil {
		e.warn("cannot remove temporary files: " + err.Error())
	}
}

func (h *Hub) warn(message string) { fmt.Fprint(h.Stderr, h.Style.Warning(message)) }

// allow grants the host of an address. A rule that spells out an address opens this machine and its
// network, so that is granted only if the host is that of an address in chosen, which are the user's own.
func (e *errand) allow(address string, chosen ...string) error {
	to, err := giturl.Parse(address)
	if err != nil {
		return err
	}
	name := strings.TrimRight(to.Host, ".")
	if (net.ParseIP(name) != nil || strings.HasSuffix("."+name, ".localhost")) && !slices.ContainsFunc(chosen, func(own string) bool {
		other, err := giturl.Parse(own)
		return err == nil && other.Host == to.Host && other.Port == to.Port
	}) {
		var needed api.Flags
		if to.Allow(&needed); needed.AllowPort != nil {
			e.withheld = append(e.withheld, "--allow-port "+needed.AllowPort[0])
		} else {
			e.withheld = append(e.withheld, "--allow-host "+needed.AllowHost[0])
		}
		return nil
	}
	to.Allow(&e.flags)
	return nil
}

// run does the job in a sandbox. When it returns, no process of that sandbox is left.
func (e *errand) run(ctx context.Context, job hub.Job) (answer hub.Answer, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, errandTime, fmt.Errorf("it took over %v", errandTime))
	defer cancel()
	encoded, _ := json.Marshal(job) // it is only text
	supervisor, err := client.Start(api.Hello{Build: wire.Build(), Role: api.Owner, Flags: e.flags, Debug: e.Debug}, e.Stderr, config.OnlyFlags+"=1")
	if err != nil {
		return answer, err
	}
	supervisor.Unheard = e.warn
	defer supervisor.Close()
	supervisor.Send(api.Request{Exec: &wire.ExecIn{Start: &wire.ExecStart{Argv: []string{workerProgram(), "--stand-in", hub.Role, string(encoded)}}}})
	supervisor.Send(api.Request{Exec: &wire.ExecIn{EOF: true}})
	printed, err := e.collect(ctx, supervisor)
	if err == nil {
		err = json.Unmarshal(printed, &answer)
	}
	if err == nil && answer.Fault != "" {
		if err = errors.New(answer.Fault); e.withheld != nil {
			err = fmt.Errorf("%w\nAn address that you did not choose yourself needs a flag: %s.", err, strings.Join(e.withheld, " "))
		}
	}
	return answer, err
}

// workerProgram is bulkhead-worker, as the shell's worker can run it.
func workerProgram() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	own, _ := os.Executable() // the supervisor was found from it
	own, _ = filepath.EvalSymlinks(own)
	return filepath.Join(filepath.Dir(own), "bulkhead-worker"+filepath.Ext(own))
}

func (e *errand) collect(ctx context.Context, supervisor *client.Client) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case event, ok := <-supervisor.Events():
			switch {
			case !ok:
				return nil, cmp.Or(supervisor.Err(), io.ErrUnexpectedEOF)
			case event.Error != nil:
				return nil, event.Error
			case event.Type == api.EventWarning:
				e.warn(event.Text)
			case event.Sandbox != nil && !e.weaknessShown:
				e.weaknessShown = true
				fmt.Fprint(e.Stderr, e.Style.Weakness(*event.Sandbox))
			case event.Exec != nil:
				stdout.Write(event.Exec.Stdout)
				stderr.Write(event.Exec.Stderr)
				if exit := event.Exec.Exit; stdout.Len()+stderr.Len() > 2*hub.MaxDocument {
					return nil, fmt.Errorf("its description is over the limit of %d MiB", 2*hub.MaxDocument>>20)
				} else if exit != nil && *exit != 0 {
					return nil, fmt.Errorf("the program in the sandbox ended with status %d\n%.500s", *exit, stderr.String())
				} else if exit != nil {
					return stdout.Bytes(), nil
				}
			}
		}
	}
}

// ask runs a job that leaves no files, and reaches only the host of an address that the user chose.
func (h *Hub) ask(ctx context.Context, address string, job hub.Job) (hub.Answer, error) {
	e, err := h.errand()
	if err != nil {
		return hub.Answer{}, err
	}
	defer e.close()
	if err := e.allow(address, address); err != nil {
		return hub.Answer{}, err
	}
	return e.run(ctx, job)
}

// out opens the folder that the job has filled.
func (e *errand) out() (*os.Root, error) {
	top, err := os.OpenRoot(e.dir)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	return descend(top, hub.Out, false)
}

var errNoAnswer = errors.New("the program in the sandbox gave no answer")

// some names the first few.
func some(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
