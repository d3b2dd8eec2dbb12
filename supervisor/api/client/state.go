package client

import (
	"errors"
	"os"

	"bulkhead/supervisor/api"
)

// checkState completes a diagnosis by writing in the state folder, which needs no supervisor.
func checkState(d *api.Diagnosis) {
	if d == nil || d.StateProblem+d.ProgramsProblem+d.SettingsProblem != "" {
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
