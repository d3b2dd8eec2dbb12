package survey

import (
	"cmp"
	"path/filepath"
	"strings"
)

func isJDK(dir string) bool { return hasAny(dir, "release") && hasAny(dir, "bin/java") }

func (s *finder) java() {
	root := prefixOf(s.which("java"))
	if named := s.getenv("JAVA_HOME"); hasAny(named, "bin/java") {
		root = cmp.Or(s.show(named), root)
	}
	if root == "" {
		return
	}
	s.found("java", root)
	if isJDK(root) {
		s.setenv("JAVA_HOME", root)
	}
	// Distributions keep parts of each JDK under /etc.
	for _, dir := range append(entries("/etc", "java*"), "/etc/pki/java") {
		s.show(dir)
		s.withhold(filepath.Join(dir, "management", "jmxremote.password"))
	}
	// Java takes the home folder from the list of users, not from HOME.
	home := property("user.home", s.facts.Home)
	s.setenv("JAVA_OPTS", home)
	if home == "" {
		// Only this variable takes quotes. It makes every JVM print a line.
		s.setenv("JAVA_TOOL_OPTIONS", `-Duser.home="`+s.facts.Home+`"`)
	}
	s.maven(home)
	s.gradle(home)
}

// property is an option for a variable that launch scripts split at white space.
func property(name, value string) string {
	if strings.ContainsAny(value, " \t\n") {
		return ""
	}
	return "-D" + name + "=" + value
}

// maven is set up with or without an mvn on PATH, for a project's own mvnw.
func (s *finder) maven(options string) {
	files := []string{s.inHome(".m2/settings.xml")}
	if root := prefixOf(s.which("mvn")); root != "" {
		s.found("maven", root)
		s.showIn(root, "bin/m2.conf", "conf/logging", "conf/toolchains.xml")
		files = append(files, filepath.Join(root, "conf", "settings.xml"))
	}
	// Under Landlock this would be seen to exist, and mvn stops if it cannot read it.
	if !mayHoldLogin(s.trusted("/etc/mavenrc")) {
		s.show("/etc/mavenrc")
	}
	var settings mavenSettings
	for _, file := range files {
		settings.add(s.read(file), s.expand)
	}
	s.withhold(files...)
	host := cmp.Or(settings.Local, s.inHome(".m2/repository"))
	settings.Local = ""
	s.settings[".m2/settings.xml"] = settings.String()
	s.build.Registries = append(s.build.Registries, settings.registries()...)

	s.setenv("MAVEN_OPTS", options)
	s.setenv("MAVEN_USER_HOME", filepath.Join(s.facts.Home, ".m2"))
	if repository := s.hostCache(host, "org", "com"); repository != "" && !hasAny(repository, "settings.xml") {
		s.layer("maven", repository, "MAVEN_OPTS="+options+" "+property("maven.repo.local", repository))
		s.readThrough(repository, "MAVEN_OPTS="+options+" "+property("maven.repo.local.tail", repository))
	}
}

func (s *finder) gradle(options string) {
	host := cmp.Or(s.getenv("GRADLE_USER_HOME"), s.inHome(".gradle"))
	root := prefixOf(s.which("gradle"))
	if root != "" {
		s.found("gradle", root)
	}
	// Gradle's repositories are named by each build, so it has no setting to ask for.
	if root != "" || hasAny(host, "wrapper") {
		s.build.Registries = append(s.build.Registries, "https://plugins.gradle.org", "https://plugins-artifacts.gradle.org")
	}
	s.setenv("GRADLE_OPTS", options)
	s.setenv("GRADLE_USER_HOME", filepath.Join(s.facts.Home, ".gradle"))
	if modules := s.hostCache(filepath.Join(host, "caches", "modules-2"), "files-2.1"); filepath.Base(modules) == "modules-2" {
		s.show(modules)
		s.setenv("GRADLE_RO_DEP_CACHE", filepath.Dir(modules))
	}
	if wrapper := s.hostCache(filepath.Join(host, "wrapper"), "dists"); wrapper != "" {
		dir := filepath.Join(s.project, "caches", "gradle")
		s.standIn(dir, "gradle")
		s.layerAt(filepath.Join(dir, "wrapper"), "gradle-wrapper", wrapper)
		s.build.Layered.Env = append(s.build.Layered.Env, "GRADLE_USER_HOME="+dir)
	}
}
