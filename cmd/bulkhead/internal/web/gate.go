package web

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"bulkhead/cmd/bulkhead/internal/tokens"
)

// The limits on clients, as docs/serve.md states them.
const (
	requestsPerSecond, requestBurst = 50, 200
	streamsPerToken                 = 512
	maxConnections                  = 2048
	maxBody                         = 4 << 20
	maxHeader                       = 16 << 10
	headerPatience                  = 10 * time.Second
	bodyPatience, writePatience     = time.Minute, time.Minute
	// recheckEvery is how soon a revocation ends what is under way. A new request always reads the file.
	recheckEvery = 250 * time.Millisecond
)

// gate admits the holders of tokens.
type gate struct {
	file tokens.File
	// strangers is shared by all requests that have no good token, so they cost no holder anything.
	strangers *rate.Limiter

	mu sync.Mutex
	// holders has, by hash, the tokens that have been used.
	holders map[string]*holder
}

type holder struct {
	token tokens.Token
	// life ends when the token is revoked.
	life    context.Context
	revoke  context.CancelFunc
	rate    *rate.Limiter
	streams int
}

func newGate(file tokens.File) *gate {
	return &gate{file: file, strangers: rate.NewLimiter(requestsPerSecond, requestBurst), holders: map[string]*holder{}}
}

var errTooFast = fault(http.StatusTooManyRequests, "over %d requests a second", requestsPerSecond)

// tokenOf looks the request's token up in the file as it is now.
func (g *gate) tokenOf(r *http.Request) (tokens.Token, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	all, err := g.file.List()
	if err != nil {
		return tokens.Token{}, err
	} else if token, found := tokens.Find(all, strings.TrimSpace(secret)); found && strings.EqualFold(scheme, "Bearer") {
		return token, nil
	} else if !g.strangers.Allow() {
		return tokens.Token{}, errTooFast
	}
	return tokens.Token{}, fault(http.StatusUnauthorized, "this needs a good token, as Authorization: Bearer TOKEN\n`bulkhead token create NAME` makes one.")
}

// admit returns the request's token, and a context that ends with it.
func (g *gate) admit(r *http.Request) (tokens.Token, context.Context, error) {
	token, err := g.tokenOf(r)
	if err != nil {
		return token, nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.holders[token.Hash]
	if h == nil {
		h = &holder{token: token, rate: rate.NewLimiter(requestsPerSecond, requestBurst)}
		h.life, h.revoke = context.WithCancel(context.Background())
		g.holders[token.Hash] = h
	}
	if !h.rate.Allow() {
		return tokens.Token{}, nil, errTooFast
	}
	return token, h.life, nil
}

func (g *gate) enterStream(token tokens.Token) (leave func(), _ error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.holders[token.Hash]
	if h == nil {
		return nil, fault(http.StatusUnauthorized, "this token has been revoked")
	} else if h.streams >= streamsPerToken {
		return nil, fault(http.StatusTooManyRequests, "this token has %d streams open, which is the limit", streamsPerToken)
	}
	h.streams++
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		h.streams--
	}, nil
}

// sweep ends the requests of tokens that are gone, and returns those. If the file cannot be read, all are.
func (g *gate) sweep() (revoked []tokens.Token) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.holders) == 0 {
		return nil
	}
	all, _ := g.file.List() // the next request reports it
	for hash, h := range g.holders {
		if !slices.ContainsFunc(all, func(t tokens.Token) bool { return t.Hash == hash }) {
			h.revoke()
			delete(g.holders, hash)
			revoked = append(revoked, h.token)
		}
	}
	return revoked
}
