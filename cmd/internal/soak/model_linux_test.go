package soak

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bulkhead/cmd/internal/scripted"
)

// call is one that the model has asked for. Its number is in its id, and in all that it leaves behind.
type call struct {
	scripted.Call
	number, turn int
	// want is part of a good result.
	want string
	// lasting says that its effect can be found for ever after, and job that it starts one.
	lasting, job bool
	// file is what it reads or changes, or the folder of such files. change gives the new content, and is nil for a read.
	file   string
	change func(old string) string
	// told is set once the model has been sent its Result.
	told bool
}

// model makes up calls, and remembers what it was told of each.
type model struct {
	server *scripted.Server
	site   string

	mu     sync.Mutex
	random *rand.Rand
	calls  []*call
	// turn counts turns. This one has the steps in plan to take, and goes on for as long as waiting is set.
	turn    int
	plan    []step
	waiting bool
	// cut is how many thousandths of the next answer are sent, if not all.
	cut int
	// strays lets commands leave processes behind, which only the session's end removes.
	strays bool

	// heard has the calls whose results were sent since it was last taken, prompts likewise, and served counts the pages.
	heard   []*call
	prompts map[string]bool
	served  int
	// jobs has the numbers of this turn's jobs, and memories those of the calls that added one since the call wiped.
	jobs, memories []int
	wiped          int
	fetched        map[int]int
}

func newModel(seed uint64) *model {
	// Number 0 is the files' first version.
	return &model{
		random: rand.New(rand.NewPCG(seed, 1)), calls: []*call{{}},
		prompts: map[string]bool{}, fetched: map[int]int{},
	}
}

// begin sets the next turn's steps, and returns its prompt.
func (m *model) begin(plan []step, waiting bool) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turn, m.plan, m.waiting, m.jobs, m.cut = m.turn+1, plan, waiting, nil, 0
	return m.prompt()
}

func (m *model) prompt() string { return fmt.Sprintf("This is turn %d.", m.turn) }

// release lets the turn end, after a few more steps in which to meet the fault.
func (m *model) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiting, m.plan = false, append(m.plan, mixed(m.random, 3)...)
}

func (m *model) script(r *scripted.Request) scripted.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(r.Tools) == 0 {
		return scripted.Say("The files are being changed in turn.")
	}
	// A killed supervisor's last request can be served after the next turn has begun, and must take none of its steps.
	if m.listen(r); !bytes.Contains(r.Body, []byte(m.prompt())) {
		return scripted.Say("That turn is over.")
	}
	first, reply := len(m.calls), scripted.Reply{Text: fmt.Sprintf("Going on. The next call is %d.", m.next())}
	if file, delegated := strings.CutPrefix(r.Prompts[0], subtask); !delegated {
		m.prompts[m.prompt()] = true
		m.stopJobs()
		if len(m.plan) == 0 && m.waiting {
			m.plan = mixed(m.random, 1)
		}
		// With more than one large call, a compaction might summarise results that the model has not seen.
		isLarge := func(c *call) bool { return len(c.Args) >= large }
		for count := 1 + m.random.IntN(4); len(m.plan) > 0 && count > 0 && !slices.ContainsFunc(m.calls[first:], isLarge); count-- {
			m.plan[0](m)
			m.plan = m.plan[1:]
		}
	} else if len(r.Calls) == 0 {
		m.editFile(strings.Fields(file)[0])
		m.command("true")
	}
	for _, c := range m.calls[first:] {
		reply.Calls = append(reply.Calls, c.Call)
	}
	if m.cut > 0 {
		reply.Header, m.cut = http.Header{cutHeader: {strconv.Itoa(m.cut)}}, 0
	}
	return reply
}

var digits = regexp.MustCompile(`\d+`)

// listen takes in what a request has that is new.
func (m *model) listen(r *scripted.Request) {
	for _, sent := range r.Calls {
		number, _ := strconv.Atoi(digits.FindString(sent.ID))
		c := m.calls[number]
		if c.told {
			continue
		}
		c.told, c.Result, c.IsError, m.heard = true, sent.Result, sent.IsError, append(m.heard, c)
		switch {
		case c.IsError:
		case c.job && c.turn == m.turn:
			job, _ := strconv.Atoi(digits.FindString(c.Result))
			m.jobs = append(m.jobs, job)
		case c.Name == "remember" && c.number > m.wiped:
			m.memories = append(m.memories, c.number)
		}
	}
}

// cutHeader passes model.cut from the script to the connection.
const cutHeader = "Cut-At"

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.server.ServeHTTP(cutting{w}, r) }

// cutting drops the connection at any byte of an answer that is marked for that.
type cutting struct{ http.ResponseWriter }

func (c cutting) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func (c cutting) Write(answer []byte) (int, error) {
	share, err := strconv.Atoi(c.Header().Get(cutHeader))
	if err != nil {
		return c.ResponseWriter.Write(answer)
	}
	_, _ = c.ResponseWriter.Write(answer[:len(answer)*share/1000])
	_ = http.NewResponseController(c).Flush()
	panic(http.ErrAbortHandler)
}

func (m *model) servePage(w http.ResponseWriter, r *http.Request) {
	number, _ := strconv.Atoi(digits.FindString(r.URL.Path))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fetched[number]++
	m.served++
	fmt.Fprintf(w, "<html><body><p>page %d</p></body></html>", number)
}
