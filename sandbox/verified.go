package sandbox

// VerifyOption is the key among a query's Options that asks a launcher for Facts.Verified. No setting has it.
const VerifyOption = "verify"

// Verdict is how one check of a backend came out.
type Verdict string

// The verdicts.
const (
	Held    Verdict = "held"
	Missing Verdict = "missing"
	// Excused means that the check failed, and that one of the backend's gaps says it would.
	Excused Verdict = "excused"
	// Unproven means that the act was refused, but so was its control.
	Unproven Verdict = "unproven"
)

// Check is the outcome of one check.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail,omitempty"`
}

// Verification is what package verify found of one backend.
type Verification struct {
	Backend string  `json:"backend"`
	Checks  []Check `json:"checks"`
	// Problem says why the checks could not run.
	Problem string `json:"problem,omitempty"`
}

// With returns the checks that have one verdict.
func (v Verification) With(verdict Verdict) (checks []Check) {
	for _, c := range v.Checks {
		if c.Verdict == verdict {
			checks = append(checks, c)
		}
	}
	return checks
}

// OK reports whether checks ran, and no wall was seen to be missing.
func (v Verification) OK() bool {
	return v.Problem == "" && len(v.With(Held)) > 0 && len(v.With(Held))+len(v.With(Excused))+len(v.With(Unproven)) == len(v.Checks)
}
