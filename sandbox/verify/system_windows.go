package verify

import (
	"fmt"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// systemVersion ends with the revision, which each monthly update raises.
func systemVersion() (string, error) {
	var revision uint64
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Windows NT\CurrentVersion`, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		revision, _, _ = key.GetIntegerValue("UBR") // not every Windows has one
	}
	v := windows.RtlGetVersion()
	return fmt.Sprintf("%d.%d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber, revision), nil
}
