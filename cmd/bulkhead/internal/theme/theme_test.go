package theme

import (
	"strings"
	"testing"
)

func TestNamed(t *testing.T) {
	for _, name := range Names() {
		look, err := Named(" " + strings.ToUpper(name))
		if err != nil || look.Shows(Bad) == (name == "no-color") {
			t.Errorf("%s: %v, colour %v", name, err, look.Shows(Bad))
		}
		if got := look.WithoutColor().Paint(Bad|Strong, "x"); got != "x" {
			t.Errorf("%s without colour paints %q", name, got)
		}
	}
	if _, err := Named("pink"); err == nil || !strings.Contains(err.Error(), "dark, light") {
		t.Errorf("an unknown theme gave %v", err)
	}
}

func TestRolesCombine(t *testing.T) {
	look, _ := Named("ansi")
	if got := look.Paint(Bad|Strong, "x") + look.Paint(Plain, "y") + look.Paint(RemovedWord, "z"); got != "\x1b[1;31mx\x1b[my\x1b[7;31mz\x1b[m" {
		t.Errorf("got %q", got)
	}
}
