package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	// A request has this many texts, each cut to a size that models with a window of 512 tokens mostly take.
	batchTexts, textBytes = 32, 1500
	maxDimensions         = 8192
	// lanes is how many requests go at once, to a provider that answers within quick.
	lanes, quick = 4, 3 * time.Second
	tries        = 4
	// A search has keywords to fall back on at once.
	indexPatience, searchPatience = 90 * time.Second, 10 * time.Second
)

// embedder asks for vectors, in OpenAI's format, through the supervisor's gateway.
type embedder struct {
	model  string
	client *http.Client
	// fast says that the latest answers came quickly. A small local server only queues what comes at once.
	fast atomic.Bool
}

func newEmbedder(model string, dial sdk.Dialer) *embedder {
	return &embedder{model: model, client: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{MaxConnsPerHost: lanes, MaxIdleConnsPerHost: lanes,
			DialContext: func(context.Context, string, string) (net.Conn, error) { return dial() }},
	}}
}

// appetite is how many texts to give embed at a time.
func (e *embedder) appetite() int {
	if e.fast.Load() {
		return lanes * batchTexts
	}
	return batchTexts
}

// embed returns a vector for each text, or none.
func (e *embedder) embed(ctx context.Context, texts []string, patience time.Duration) ([][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	all, ctx := errgroup.WithContext(ctx)
	began, vectors := time.Now(), make([][]byte, len(texts))
	for from := 0; from < len(texts); from += batchTexts {
		to := min(from+batchTexts, len(texts))
		all.Go(func() error { return e.request(ctx, texts[from:to], vectors[from:to]) })
	}
	if err := all.Wait(); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the embedding model %s did not answer within %v", e.model, patience)
	} else if err != nil {
		return nil, fmt.Errorf("the embedding model %s failed: %w", e.model, err)
	}
	e.fast.Store(time.Since(began) < quick)
	return vectors, nil
}

func (e *embedder) request(ctx context.Context, texts []string, into [][]byte) error {
	asked := struct {
		Model  string   `json:"model"`
		Input  []string `json:"input"`
		Format string   `json:"encoding_format"`
	}{Model: e.model, Format: "float"}
	for _, text := range texts {
		asked.Input = append(asked.Input, strings.ToValidUTF8(text[:min(len(text), textBytes)], ""))
	}
	body, err := json.Marshal(asked)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		status, header, answer, err := e.post(ctx, body)
		if err != nil {
			return err
		} else if status == http.StatusOK {
			return readVectors(answer, into)
		}
		failure := fmt.Errorf("%d %.300s", status, oneLine(string(answer)))
		wait := 100 * time.Millisecond << try
		if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 16); err == nil {
			wait = time.Duration(seconds) * time.Second
		}
		deadline, _ := ctx.Deadline()
		if try == tries || time.Until(deadline) < wait || status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
			return failure
		}
		select {
		case <-ctx.Done():
			return failure
		case <-time.After(wait):
		}
	}
}

func (e *embedder) post(ctx context.Context, body []byte) (status int, _ http.Header, _ []byte, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+wire.GatewayHost+"/"+string(wire.Embeddings), bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := e.client.Do(request)
	if err != nil {
		return 0, nil, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, wire.MaxMessage))
	return response.StatusCode, response.Header, answer, err
}

func readVectors(answer []byte, into [][]byte) error {
	var parsed struct {
		Data []struct {
			Index     *int      `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	bad := errors.New("its answer is not one vector for each text")
	if json.Unmarshal(answer, &parsed) != nil || len(parsed.Data) != len(into) {
		return bad
	}
	for at, item := range parsed.Data {
		if item.Index != nil { // some servers leave it out
			at = *item.Index
		}
		if at < 0 || at >= len(into) || into[at] != nil || len(item.Embedding) == 0 || len(item.Embedding) > maxDimensions {
			return bad
		}
		into[at] = quantise(item.Embedding)
	}
	return nil
}

// quantise keeps a vector's direction in a quarter of its bytes.
func quantise(vector []float32) []byte {
	largest := math.SmallestNonzeroFloat32
	for _, x := range vector {
		largest = max(largest, math.Abs(float64(x)))
	}
	out := make([]byte, len(vector))
	for i, x := range vector {
		out[i] = byte(int8(math.Round(float64(x) / largest * 127)))
	}
	return out
}
