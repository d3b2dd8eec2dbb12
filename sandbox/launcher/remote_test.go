package launcher

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/yamux"
)

func TestATimeLimitWaitsForTheLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late := errors.New("late")
		l := NewRemote("", Remote{Target: "box:/srv"}, nil)
		ctx, cancel := l.Within(t.Context(), time.Minute, late)
		defer cancel()
		local, cancel := New("").Within(t.Context(), time.Minute, late)
		defer cancel()

		time.Sleep(time.Minute + NoticeTime - time.Second)
		l.down.Store(new(yamux.Session))
		time.Sleep(time.Hour)
		l.upSince.Store(new(time.Now()))
		l.down.Store(nil)
		time.Sleep(time.Minute)
		if ctx.Err() != nil || !errors.Is(context.Cause(local), late) {
			t.Fatalf("a minute after the link came back: %v; with no link to wait for: %v", ctx.Err(), context.Cause(local))
		}
		time.Sleep(2 * time.Minute)
		if !errors.Is(context.Cause(ctx), late) {
			t.Errorf("with the link up, the limit gave %v", context.Cause(ctx))
		}
	})
}
