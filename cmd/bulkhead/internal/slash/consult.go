package slash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"bulkhead/supervisor/api"
)

// Question is the request that puts args to a worker's service. The surface gives it its ID.
func Question[A any](service string, args A) api.Request {
	encoded, _ := json.Marshal(args) // the services' arguments are text and numbers
	return api.Request{Consult: &api.Consult{Service: service, Args: encoded}}
}

// Answer reads what came of a Question.
func Answer[R any](e api.Event, err error) (answer R, _ error) {
	switch {
	case err != nil:
		return answer, err
	case e.Consulted.Error != "":
		return answer, errors.New(e.Consulted.Error)
	case e.Consulted.Data == nil:
		return answer, nil
	}
	if err := json.Unmarshal(e.Consulted.Data, &answer); err != nil {
		return *new(R), fmt.Errorf("a worker's answer cannot be read: %w", err)
	}
	return answer, nil
}

func consult[R, A any](ctx context.Context, s Surface, service string, args A) (R, error) {
	return Answer[R](s.Request(ctx, Question(service, args), api.EventConsulted))
}
