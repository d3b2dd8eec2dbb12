package client

import (
	"errors"
	"os"
	"path/filepath"

	"bulkhead/supervisor/api"
)

// checkState completes a diagnosis by writing in the state folder, which needs no supervisor.
func checkState(d *api.Diagnosis, place api.Place) {
	if d == nil {
		return
	}
	if d.StateDir = place.State; d.StateDir == "" {
		d.StateProblem = place.Fault
	} else {
		d.SettingsFile = filepath.Join(place.Config, "config.toml")
	}
	if d.StateProblem+d.ProgramsProblem+d.SettingsProblem != "" {
		return
	}
	file, err := os.CreateTemp(d.StateDir, "doctor")
	if err == nil {
		_, err = file.WriteString("ok")
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		d.StateProblem = err.Error()
	}
}
