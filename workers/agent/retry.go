package agent

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"bulkhead/workers/agent/internal/provider"
)

const (
	maxCuts      = 4
	maxTransient = 8
	// maxUnreached is for a provider that has never answered: a wrong address is
	// likelier than an outage.
	maxUnreached  = 2
	maxRetryAfter = 10 * time.Minute
)

// retries holds the two budgets of one model request.
type retries struct{ made, cuts, transient int }

// next spends one retry and returns its delay, or the reason to give up. started
// says that the model began to write, and reached that the provider ever answered.
func (r *retries) next(failure *provider.Failure, started, reached bool) (time.Duration, error) {
	giveUp := func(why string) (time.Duration, error) {
		first, hints, _ := strings.Cut(failure.Reason, "\n")
		return 0, fmt.Errorf("%s\n%s", first, strings.TrimSpace(why+"\n"+hints))
	}
	if started {
		// The wire is healthy. The failure goes on the other budget, which nothing
		// but a whole answer refills, so the two cannot feed each other for ever.
		r.transient = 0
	}
	used, budget := &r.transient, maxTransient
	if started || failure.Kind == provider.Cut || failure.Kind == provider.Stalled {
		used, budget = &r.cuts, maxCuts
	}
	switch {
	case failure.Kind == provider.Fatal:
		return 0, failure
	case !reached && (r.made >= maxUnreached || failure.Kind == provider.Stalled):
		return giveUp("The model's address has not answered at all. Check --base-url, and that the server is running.")
	case failure.RetryAfter > maxRetryAfter:
		return giveUp(fmt.Sprintf("The provider asks for a wait of %s. Resume the session after that.", failure.RetryAfter.Round(time.Second)))
	case *used >= budget:
		return giveUp(fmt.Sprintf("Gave up after %d attempts. Resume the session to try again.", r.made+1))
	}
	first, longest := 500*time.Millisecond, 45*time.Second
	if failure.Kind == provider.RateLimited {
		first, longest = 3*time.Second, 90*time.Second
	}
	delay := first << *used
	*used++
	r.made++
	if failure.RetryAfter > 0 {
		return failure.RetryAfter, nil
	}
	delay = min(delay, longest*4/5)
	return delay + rand.N(delay/4), nil
}
