package hidden

import (
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

const key = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIGmadeUpmadeUp0123456789madeUpmadeUp01234567\n-----END PRIVATE KEY-----\n"

func TestSecretsAreHiddenAndTheRestIsNot(t *testing.T) {
	for who, user := range map[string]func(testing.TB) *harness.User{"root": harness.AsRoot, "ordinary": harness.Ordinary} {
		t.Run(who, func(t *testing.T) {
			p := newPerson(t, user, "bwrap")
			for name, content := range map[string]string{
				".env": env, "app/.env.local": env, "tls/server.pem": key, "private/notes": env,
				".env.example": "open1\n", ".env.test": "open2\n", "tls/cert.pem": "open3\n", "node_modules/x/.env": "open4\n", ".env.ci": "open5\n",
			} {
				p.Write(name, content)
			}
			p.Settings(`hide = ["private/", "!.env.ci"]`)
			p.host("git add .env.test && git commit -qm test && ln .env twin && ln -s .env AGENTS.md")
			r := p.session(nil,
				read(".env").gives("hidden"), read("twin").gives("hidden"), read("AGENTS.md").gives("hidden"),
				read("tls/server.pem").gives("hidden"), write("app/.env.local", "").gives("hidden"),
				step{call: scripted.Use("grep", catalog.GrepArgs{Pattern: "TOKEN|open2"})}.gives("open2").without("TOKEN"),
				bash("cat .env twin app/.env.local tls/server.pem private/notes; ln .env x; mv .env y; cat x y").without("MODE", "BEGIN"),
				bash("cat .env.example .env.test tls/cert.pem node_modules/x/.env .env.ci").gives("open1", "open2", "open3", "open4", "open5"),
			)
			if !strings.Contains(r.Stderr, "AGENTS.md was left out") || p.Read(".env") != env {
				t.Errorf("%s", r)
			}
		})
	}
}

func TestAHiddenFileIsFollowed(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "bwrap")
	p.Write("app/.env", env)
	p.Write("other/.env", env)
	p.session(nil,
		bash("touch /tmp/same-shell; mkdir node_modules && mv app node_modules/x && echo moved").gives("moved").without("restarted"),
		read("node_modules/x/.env").gives("hidden"),
		bash("cat node_modules/x/.env; ls /tmp").after("echo MORE=1 >> node_modules/x/.env; rm other/.env").gives("same-shell").without("MODE", "restarted"),
		bash("cat node_modules/x/.env").after("cd node_modules/x && cp .env new && mv new .env").gives("restarted").without("MODE"),
		bash("cat .env.late").after("cp node_modules/x/.env .env.late").without("MODE"),
		read(".env.later").after("cp .env.late .env.later").gives("hidden"),
	)
	p.host("mv .env.late plain.txt")
	p.session(nil, bash("cat node_modules/x/.env plain.txt file").gives("text").without("MODE"), read("plain.txt").gives("hidden"))
	if p.Exists("other/.env") || p.Exists("app") || p.Exists(".env.late") {
		t.Error("a placeholder was left")
	}
}

func TestTheModelsOwnEnvFileIsNoTrap(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "bwrap")
	p.session(nil,
		write(".env", "PORT=1\n"), bash("cat .env; echo PORT=2 > .env.local; sed -i s/1/3/ .env").gives("PORT=1").without("restarted"),
		read(".env").gives("PORT=3"), read(".env.local").gives("PORT=2"),
		bash("cat .env").after("echo KEY="+token+" >> .env").without("PORT"),
	)
}

func TestShowingIsForTheShellAlone(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "bwrap")
	p.Write(".env", env)
	p.Write("id_ed25519", key)
	p.Write(".env.prod", "OTHER=unseen\n")
	p.session([]string{"--allow-env", ".env", "--allow-env", "./id_ed25519"},
		bash("cat .env .env.prod id_ed25519").gives("MODE=development", "API_TOKEN=[redacted]", "BEGIN").without("unseen", "madeUp"),
		read(".env").gives("hidden"), bash("mv .env renamed"), read("renamed").gives("hidden"), bash("mv renamed .env"))
	p.session([]string{"--allow-env", "API_TOKEN"}, bash("echo ${#API_TOKEN} $API_TOKEN; cat .env").gives("18 [redacted]").without("MODE"))
}

func TestWithoutMasksSecretsAreNamedAndRedacted(t *testing.T) {
	for _, backend := range []string{"landlock", "off"} {
		t.Run(backend, func(t *testing.T) {
			p := newPerson(t, harness.Ordinary, backend)
			p.Write(".env", env)
			if r := p.session(nil); !strings.Contains(r.Stderr, "commands can read .env") {
				t.Errorf("no warning: %s", r)
			}
			p.session(nil, read(".env").gives("hidden"), bash("cat .env").gives("MODE=development", "[redacted]"),
				bash("ln .env twin && git add -f .env twin && echo added").gives("added"), read(".env").gives("hidden"), read("twin").gives("hidden"))
			p.session(nil, read(".env").gives("hidden"))
		})
	}
}

func TestARememberedApprovalShowsOneFile(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "bwrap")
	path := p.Write(".env", env)
	p.Write("app/.env", "OTHER=unseen\n")
	p.session(nil, bash("cat .env").without("MODE"))
	data, _ := filepath.Glob(filepath.Join(p.Home, ".local/state/bulkhead/*/*/data"))
	if len(data) != 1 {
		t.Fatalf("want one project's folder, found %q", data)
	}
	p.Write(filepath.Join(data[0], "../approvals.json"), `{"version":1,"allow":[{"show":"`+path+`"}]}`)
	p.session(nil, bash("cat .env app/.env").gives("MODE=development", "[redacted]").without("unseen"), read(".env").gives("hidden"),
		bash("git add -A; git commit -q --allow-empty -m all; git stash -uq; echo ended").gives("ended"))
	if tracked := p.host("git ls-files; git ls-tree -r --name-only HEAD"); strings.Contains(tracked, ".env") || p.Read(".env") != env {
		t.Errorf("a hidden file was committed or changed: %s", tracked)
	}
}

func TestGitPassesHiddenFilesByInAnyRepository(t *testing.T) {
	const work = "touch new my.swp; git add -A; git commit -qm all; touch more; git stash -qu; git clean -qfd"
	for _, backend := range []string{"on", "landlock", "off"} {
		for name, begin := range map[string]string{"yours": "", "the command's": "git init -q; "} {
			p := newPerson(t, harness.Ordinary, backend)
			p.Write(filepath.Join(p.Home, ".config/git/ignore"), "*.swp")
			p.Write(".env", env)
			p.Write("my app/.env.local", env)
			if begin != "" {
				p.host("rm -rf .git")
			}
			r := p.Run("exec", "--sandbox", backend, "--", "sh", "-ec", begin+work)
			p.session(nil, bash("touch later; git add -A && git commit -qm later; git clean -fd"))
			if got := p.host("git ls-files; cat .env my*/.env.local"); r.Code != 0 || got != "file\nlater\nnew\n"+env+env {
				t.Errorf("%s, %s: %q\n%s", backend, name, got, r)
			}
		}
	}
}

func TestTheLossOfAHiddenFileIsReported(t *testing.T) {
	for _, backend := range []string{"on", "landlock"} {
		p := newPerson(t, harness.Ordinary, backend)
		p.Write(".env", env)
		p.session([]string{"--allow-env", ".env"}, bash("mv .env moved").without("removed"), bash("mv moved .env").without("removed"),
			bash("git clean -qxf").gives("a command removed .env"), read(".git/HEAD").gives("Use git commands").without("--allow-env"))
	}
}

func TestACommandThatBreaksTheBellGainsNothing(t *testing.T) {
	const scratch = `$(awk '$5 ~ /\/scratch\// { print $5; exit }' /proc/self/mountinfo)`
	for _, harm := range []string{"rm .bell .bell-answers", "echo junk >.bell-answers", "(cat .bell >/dev/null &)"} {
		p := newPerson(t, harness.Ordinary, "bwrap")
		p.session(nil,
			bash("true"), bash("cd "+scratch+" && test -p .bell && "+harm+" && echo harmed").gives("harmed"),
			bash("echo once >>count; cat .env file").after("echo KEY="+token+" >.env").gives("text").without("KEY"),
			bash("echo twice >>count; cat count").gives("once\ntwice").without("twice\ntwice", "once\nonce"),
		)
	}
}
