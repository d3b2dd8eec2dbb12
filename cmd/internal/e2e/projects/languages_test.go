//go:build slow

package projects_test

import (
	"path/filepath"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/registry"
)

type files = map[string]string

// language is one small project, and the settings of a user who has a company registry.
type language struct {
	programs []string
	// needs is a command that fails if the toolchain is too old or incomplete.
	needs       string
	home, files files
	// fetch installs the dependency, and offline does so from a cache alone.
	fetch, offline string
	// test builds and tests, and then has passed in its output.
	test, passed string
	// readsThrough says that the host's cache serves without overlays too.
	readsThrough bool
}

func goProject(*testing.T) language {
	return language{
		programs: []string{"go"},
		home:     files{".config/go/env": "GOPROXY=URL/go\nGOSUMDB=off\nGOFLAGS=-modcacherw\nCGO_ENABLED=0\n", ".netrc": "machine example.test login ada password TOKEN\n"},
		files: files{
			"go.mod":       "module app\n\ngo 1.21\n",
			"main.go":      "package main\n\nimport \"example.test/seven\"\n\nfunc twice() int { return 2 * seven.N }\n\nfunc main() { println(twice()) }\n",
			"main_test.go": "package main\n\nimport \"testing\"\n\nfunc TestTwice(t *testing.T) {\n\tif twice() != 14 {\n\t\tt.Fail()\n\t}\n}\n",
			".gitignore":   "/app\n",
		},
		fetch: "go get example.test/seven@v1.0.0", offline: "go mod download example.test/seven",
		test: "go build && go test -vet=off", passed: "ok", readsThrough: true,
	}
}

func nodeProject(*testing.T) language {
	return language{
		programs: []string{"node", "npm"},
		home:     files{".npmrc": "registry=URL/none/\r\n@company:registry=URL/npm/\r\n//example.test/:_authToken=TOKEN\r\naudit=false\r\nupdate-notifier=false\r\n"},
		files: files{
			"package.json": `{"name":"app","scripts":{"build":"node build.js","test":"node --test --test-reporter=tap"}}`,
			"build.js":     "require('fs').writeFileSync('twice.json', String(2 * require('@company/seven')));\n",
			"app.test.js":  "require('node:test')('twice', () => require('assert').equal(require('./twice.json'), 14));\n",
			".gitignore":   "node_modules\n",
		},
		fetch: "npm install @company/seven", offline: "npm ci --offline",
		test: "npm run build && npm test", passed: "# pass 1",
	}
}

func pythonProject(*testing.T) language {
	const download = "python3 -m pip download --retries 0 --trusted-host 127.0.0.2 -d \"$(mktemp -d)\" URL/pypi/seven-1.0.0-py3-none-any.whl"
	return language{
		programs: []string{"python3", "pip"},
		needs:    "python3 -c 'import ensurepip'",
		home:     files{".config/pip/pip.conf": "[global]\nindex-url = LOGIN_URL/pypi\ntrusted-host = 127.0.0.2\ndisable-pip-version-check = true\n"},
		files: files{
			"test_app.py": "import seven, unittest\n\nclass Twice(unittest.TestCase):\n    def test(self):\n        self.assertEqual(2 * seven.N, 14)\n",
			".gitignore":  ".venv\n__pycache__\n",
		},
		fetch:   "python3 -m venv .venv && .venv/bin/pip install seven && .venv/bin/pip freeze >requirements.txt",
		offline: download,
		test:    ".venv/bin/python -m compileall -q test_app.py && .venv/bin/python -m unittest", passed: "Ran 1 test",
	}
}

func rustProject(*testing.T) language {
	return language{
		programs: []string{"cargo", "rustc", "cc"},
		needs:    `test "$(cargo -V | cut -d. -f2)" -ge 68`, // for sparse registries
		home: files{
			".cargo/config.toml":      "[source.crates-io]\nreplace-with = \"company\"\n[source.company]\nregistry = \"sparse+URL/cargo/\"\n[registry]\ntoken = \"TOKEN\"\n",
			".cargo/credentials.toml": "[registry]\ntoken = \"TOKEN\"\n",
		},
		files: files{
			"Cargo.toml":  "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[dependencies]\nseven = \"1\"\n",
			"src/main.rs": "fn main() { println!(\"{}\", seven::N); }\n\n#[test]\nfn twice() { assert_eq!(2 * seven::N, 14); }\n",
			".gitignore":  "target\n",
		},
		fetch: "cargo fetch", offline: "cargo fetch --offline",
		test: "cargo build && cargo test", passed: "1 passed",
	}
}

// debianArtifact names the newest version that Debian has installed.
func debianArtifact(t *testing.T, folder, versions string) string {
	found, _ := filepath.Glob(filepath.Join(registry.DebianMaven, folder, versions, "*.jar"))
	if len(found) == 0 {
		harness.Missing(t, "%s is not in %s", folder, registry.DebianMaven)
	}
	return "<artifactId>" + filepath.Base(folder) + "</artifactId><version>" + filepath.Base(filepath.Dir(found[len(found)-1])) + "</version>"
}

func javaProject(t *testing.T) language {
	var plugins string
	for _, name := range []string{"resources", "compiler", "surefire"} {
		plugins += "<plugin>" + debianArtifact(t, "org/apache/maven/plugins/maven-"+name+"-plugin", "*") + "</plugin>"
	}
	return language{
		programs: []string{"java", "javac", "mvn"},
		home: files{".m2/settings.xml": `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
			<servers><server><id>releases</id><password>TOKEN</password></server></servers>
			<mirrors><mirror><id>company</id><mirrorOf>*</mirrorOf><url>URL/maven</url></mirror></mirrors></settings>`},
		files: files{
			"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>app</artifactId><version>1</version>
				<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
				<dependencies><dependency><groupId>junit</groupId>` + debianArtifact(t, "junit/junit", "4.x") + `</dependency></dependencies>
				<build><plugins>` + plugins + `</plugins></build></project>`,
			"src/main/java/App.java":     "class App { static int twice(int n) { return 2 * n; } }\n",
			"src/test/java/AppTest.java": "public class AppTest { @org.junit.Test public void twice() { org.junit.Assert.assertEquals(14, App.twice(7)); } }\n",
			".gitignore":                 "target\n",
		},
		fetch: "mvn -B -q compile", offline: "mvn -B -q --offline compile",
		test: "mvn -B --no-transfer-progress test", passed: "Tests run: 1, Failures: 0, Errors: 0",
	}
}

var languages = map[string]func(*testing.T) language{
	"go": goProject, "node": nodeProject, "python": pythonProject, "rust": rustProject, "java": javaProject,
}

func (l language) on(t *testing.T, s setting) *machine {
	m := newMachine(t, s, l.programs...)
	if r := m.Launch(m.Program("/bin/sh", "-c", l.needs)).Wait(); r.Code != 0 {
		harness.Missing(t, "this fails: %s", l.needs)
	}
	for name, text := range l.home {
		m.home(name, text)
	}
	for name, text := range l.files {
		m.Write(name, text)
	}
	return m
}
