package grants

import (
	"path/filepath"
	"slices"
)

// windowsEnvironment is what programs there look for in place of HOME and TMPDIR. It is empty on other systems.
func (d *draft) windowsEnvironment() []string {
	f := d.facts
	switch {
	case f.OS != "windows":
		return nil
	case !d.shell && !d.apart:
		return append(slices.Clone(f.Windows.Env), "PATH="+f.Windows.Git)
	}
	return append(slices.Clone(f.Windows.Env), "USERPROFILE="+f.Home, "TEMP="+f.Temp, "TMP="+f.Temp,
		"APPDATA="+filepath.Join(f.Home, "AppData", "Roaming"), "LOCALAPPDATA="+filepath.Join(f.Home, "AppData", "Local"))
}
