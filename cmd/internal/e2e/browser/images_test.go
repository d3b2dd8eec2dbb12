//go:build linux

package browser

import (
	"bytes"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestAScreenshotReachesTheModelAndOutlastsTheSession(t *testing.T) {
	t.Parallel()
	for _, protocol := range scripted.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			u := newUser(t)
			configure(u, "")
			v := speak(t, u, protocol)
			v.do(open(v.shop()))
			v.do(args{Action: "screenshot"})
			v.do(args{Action: "screenshot", Ref: v.ref(`heading "Tea shop"`)})
			shots := v.last.Images
			if len(shots) != 2 {
				t.Fatalf("the model got %d images", len(shots))
			}
			for i, shot := range shots {
				_ = os.WriteFile(filepath.Join(t.ArtifactDir(), []string{"window.png", "heading.png"}[i]), shot, 0o644)
				picture, err := png.Decode(bytes.NewReader(shot))
				if err != nil {
					t.Fatal(err)
				}
				size, corner := picture.Bounds().Size(), color.RGBAModel.Convert(picture.At(5, 5))
				if size.X != 1280 || (size.Y == 720) != (i == 0) || corner != (color.RGBA{0x0a, 0x66, 0x40, 0xff}) {
					t.Errorf("image %d is %v, and starts with %v", i, size, corner)
				}
			}
			v.end()

			model := harness.Model(t, scripted.Steps(scripted.Say("Seen.")))
			if result := u.Run(append(append([]string{"run", "--continue", "--profile", "write"}, protocol.Flags(model.URL)...), "Again.")...); result.Code != 0 {
				t.Fatal(result)
			} else if again := model.Requests()[0].Images; len(again) != 2 || !bytes.Equal(again[0], shots[0]) {
				t.Errorf("the resumed session has %d images", len(again))
			}
			id := filepath.Base(filepath.Dir(u.Ledgers()[0]))
			harness.Has(t, u.Run("sessions", "show", id).Stdout, "screenshot", "1 image for the model")
		})
	}
}
