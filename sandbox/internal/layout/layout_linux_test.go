package layout

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestASlotIsFreeThoughAChildStillHasItsDescriptor(t *testing.T) {
	upper, first := t.TempDir(), &layout{}
	slot, ok := first.lockSlot(upper)
	if !ok {
		t.Fatal("there is no slot")
	}
	inherited, err := unix.Dup(first.locks[0])
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(inherited)
	later := &layout{}
	defer later.unlock()
	if other, _ := later.lockSlot(upper); other == slot {
		t.Error("a slot in use was taken")
	}
	first.unlock()
	if again, _ := later.lockSlot(upper); again != slot {
		t.Errorf("got %s, want %s", again, slot)
	}
}
