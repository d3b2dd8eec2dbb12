package facts

import (
	"path"
	"slices"
	"strings"

	"bulkhead/policy"
)

const (
	// Whatever follows these decides what they do, so no prefix of them is offered.
	anything = "awk gawk mawk sed perl python pypy ruby node php lua luajit tclsh osascript pwsh fish java Rscript " +
		"eval source . watch trap find su ssh scp rsync curl wget nc tar rm mv cp dd ln tee chmod chown kill pkill killall truncate shred"
	// These do little but read, or have one job, so the program alone is the prefix.
	plain = "ls cat head tail wc grep diff cmp echo pwd cd which file stat du df tree uniq cut date mkdir touch sleep true " +
		"pytest jest vitest mocha rspec phpunit tsc eslint prettier mypy black gofmt ctest shellcheck"
	// These subcommands need the word after them too, as in npm run build.
	choosing = "run exec x tool dlx compose -m stash remote mod pip submodule"
	// These subcommands of git change settings or run programs.
	gitAnything = "config rebase bisect filter-branch"
)

func listed(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

// narrowest offers a prefix for a line that is one simple command, or else that
// command alone. It is the zero rule where only the exact line will do.
func (r *reading) narrowest() policy.Rule {
	if len(r.simple) != 1 {
		return policy.Rule{}
	}
	words := r.simple[0]
	var patterns []string
	if n := prefix(words); n > 0 && !slices.ContainsFunc(r.acts, func(a policy.Act) bool { return a.Destroys != "" }) {
		patterns = append(patterns, spell(words[:n])+" *")
	}
	for _, pattern := range append(patterns, spell(words)) {
		// What the command has must not turn into a wildcard, or be respelled by the settings.
		if fixed := strings.TrimSuffix(pattern, " *"); pattern == spell(words) && fixed != pattern || strings.ContainsAny(fixed, "*'") || pattern[0] == '=' {
			continue
		}
		rule := policy.Rule{Verdict: policy.Allow, Tool: "bash", Pattern: pattern}
		if d, _ := policy.Judge(policy.Decision{}, []policy.Rule{rule}, r.line, r.acts); d.Verdict == policy.Allow {
			return rule
		}
	}
	return policy.Rule{}
}

// prefix counts the words that say what a command does. It is zero if all of them do.
func prefix(words []word) int {
	name := path.Base(words[0].text)
	family := strings.TrimRight(name, "0123456789.")
	_, wraps := wrapperNamed(name)
	module := family == "python" && len(words) > 1 && words[1].text == "-m"
	switch {
	case wraps || isShell(name) || !module && (listed(anything, family) || listed(anything, name)):
		return 0
	case listed(plain, name):
		return 1
	}
	n := 1
	for more := true; more; n++ {
		if n == len(words) {
			return 0
		}
		text := words[n].text
		more = listed(choosing, text)
		_, wraps := wrapperNamed(text)
		if !more && !isSubcommand(text) || wraps || isShell(text) || listed(anything, strings.TrimRight(text, "0123456789")) || name == "git" && listed(gitAnything, text) {
			return 0
		}
	}
	return n
}

func isSubcommand(text string) bool {
	return text != "" && text[0] >= 'a' && text[0] <= 'z' && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-_:") == "" && !strings.ContainsAny(text, "./=")
}
