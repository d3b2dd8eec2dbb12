package sandbox

// Modes lists the values of --sandbox. Those after the first two name backends, of any system.
func Modes() []string {
	return []string{"auto", "on", "bwrap", "namespaces", "landlock", "containerd", "docker", "podman", "kube", "seatbelt", "appcontainer", "off"}
}
