package adapt

import (
	"crypto/sha1"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const directHosts = "localhost|127.0.0.1"

// mavenrc is read by mvn and mvnw of every version. The settings are named by a
// variable, since two sessions share a home and not a proxy.
const mavenrc = `[ -z "$BULKHEAD_MAVEN_SETTINGS" ] || set -- "$@" --global-settings "$BULKHEAD_MAVEN_SETTINGS"` + "\n"

// java gives options to each way of starting a JVM. JAVA_TOOL_OPTIONS would
// reach them all, but makes each print a line that tests and scripts trip over.
func (a *adapter) java(roots []byte) {
	program, err := exec.LookPath("java")
	if err != nil && os.Getenv("JAVA_HOME") == "" {
		return
	}
	options := []string{"-Dhttp.nonProxyHosts=" + directHosts}
	for _, scheme := range []string{"http", "https"} {
		options = append(options, "-D"+scheme+".proxyHost="+a.URL.Hostname(), "-D"+scheme+".proxyPort="+a.URL.Port())
	}
	if len(roots) > 0 {
		if store := a.write("roots.jks", trustStore(roots), 0o600); store != "" {
			options = append(options, "-Djavax.net.ssl.trustStore="+store, "-Djavax.net.ssl.trustStoreType=JKS")
		}
	}
	if password, ok := a.URL.User.Password(); ok {
		// Downloading in parallel, Maven now and then leaves the password out.
		options = append(options, "-Dmaven.artifact.threads=1")
		if jar := a.write("proxy-login.jar", loginAgent(a.URL.User.Username(), password), 0o600); jar != "" {
			options = append(options, "-javaagent:"+jar, "-Djdk.http.auth.tunneling.disabledSchemes=")
		}
	}
	// Launch scripts split these variables at spaces, and some pass them to eval.
	// Java knows without being told that localhost is direct.
	plain := slices.DeleteFunc(slices.Clone(options), func(option string) bool { return strings.ContainsAny(option, " \t\n|") })
	a.add(strings.Join(plain, " "), "JAVA_OPTS", "MAVEN_OPTS", "GRADLE_OPTS")
	// Only this variable takes quotes, and a path with a space is worth its line of noise.
	if spaced := slices.DeleteFunc(slices.Clone(options), func(option string) bool { return !strings.ContainsAny(option, " \t\n") }); len(spaced) > 0 {
		a.add(`"`+strings.Join(spaced, `" "`)+`"`, "JAVA_TOOL_OPTIONS")
	}
	a.maven()
	if err == nil {
		a.wrapJava(program, append(options, "-Duser.home="+os.Getenv("HOME")))
	}
}

// wrapJava puts a java that has the options first on PATH.
func (a *adapter) wrapJava(program string, options []string) {
	script := "#!/bin/sh\nexec"
	for _, word := range append([]string{program}, options...) {
		script += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	bin := filepath.Join(a.Dir, "bin")
	_ = os.Mkdir(bin, 0o700) // the write says why not
	if a.write("bin/java", []byte(script+` "$@"`+"\n"), 0o700) != "" {
		a.set(bin+string(filepath.ListSeparator)+os.Getenv("PATH"), "PATH")
	}
}

// maven takes its proxy from settings alone.
func (a *adapter) maven() {
	var login, proxies string
	if password, ok := a.URL.User.Password(); ok {
		login = "<username>" + html.EscapeString(a.URL.User.Username()) + "</username><password>" + html.EscapeString(password) + "</password>"
	}
	for _, scheme := range []string{"http", "https"} {
		proxies += fmt.Sprintf("<proxy><id>bulkhead-%s</id><protocol>%[1]s</protocol><host>%s</host><port>%s</port>%s<nonProxyHosts>%s</nonProxyHosts></proxy>\n",
			scheme, a.URL.Hostname(), a.URL.Port(), login, directHosts)
	}
	a.set(a.write("maven.xml", []byte("<settings><proxies>\n"+proxies+"</proxies></settings>\n"), 0o600), "BULKHEAD_MAVEN_SETTINGS")

	home := os.Getenv("HOME")
	rc := filepath.Join(home, ".mavenrc")
	if _, err := os.Lstat(rc); home != "" && errors.Is(err, os.ErrNotExist) {
		a.err = errors.Join(a.err, os.WriteFile(rc, []byte(mavenrc), 0o600))
	}
}

// trustStore puts PEM certificates in a JKS file with an empty password. Of the
// formats that Java 8 reads, it is the one that needs no parsing of them.
func trustStore(roots []byte) []byte {
	const magic, version, trustedCertificate = 0xfeedfeed, 2, 2
	be := binary.BigEndian
	store := be.AppendUint32(be.AppendUint32(be.AppendUint32(make([]byte, 0, len(roots)), magic), version), 0)
	count := 0
	for block, rest := pem.Decode(roots); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		count++
		store = appendText(be.AppendUint32(store, trustedCertificate), strconv.Itoa(count))
		store = appendText(be.AppendUint64(store, 0), "X.509") // after the time of its making
		store = append(be.AppendUint32(store, uint32(len(block.Bytes))), block.Bytes...)
	}
	be.PutUint32(store[8:], uint32(count))
	sum := sha1.New()
	sum.Write([]byte("Mighty Aphrodite")) // the format's fixed salt
	sum.Write(store)
	return sum.Sum(store)
}

// appendText appends ASCII as Java's writeUTF does.
func appendText(b []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint16(b, uint16(len(text))), text...)
}
