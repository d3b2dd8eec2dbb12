package show

import (
	"fmt"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
)

// Healthy reports whether a session could run, given a model and its key.
func Healthy(d api.Diagnosis) bool {
	return d.ProgramsProblem == "" && d.SettingsProblem == "" && d.StateProblem == "" && d.SandboxProblem == "" && d.Sandbox != nil
}

// Diagnosis lists what works here, and the fix for what does not.
func (s Style) Diagnosis(d api.Diagnosis, build string, more ...DoctorRow) string {
	var out strings.Builder
	pass, warn, fail, other := s.paint(good, "✓"), s.paint(caution, "!"), s.paint(bad, "✗"), s.paint(quiet, "-")
	row := func(mark, name, text string) {
		fmt.Fprintf(&out, "%s %-10s %s", mark, Line(name), hanging(text, strings.Repeat(" ", 13)))
	}
	check := func(name, problem, fine string) {
		if problem != "" {
			row(fail, name, problem)
		} else if fine != "" {
			row(pass, name, fine)
		}
	}
	model := func() {
		if d.ModelProblem != "" {
			row(warn, "model", d.ModelProblem)
		} else if d.Model != "" {
			row(pass, "model", joinSet("\n", d.Model+" ("+d.Provider+"), not contacted", d.Endpoint, labelled("key from ", d.KeySource)))
		}
	}
	host := Host(d.Workspace)
	if host != "" {
		out.WriteString(s.paint(strong, "On this machine") + "\n")
	}
	check("programs", d.ProgramsProblem, "bulkhead "+build)
	check("settings", d.SettingsProblem, joinSet(", ", d.SettingsFile, labelled("profile ", d.Profile)))
	if host == "" {
		check("workspace", "", d.Workspace)
	}
	check("state", d.StateProblem, d.StateDir)
	for _, r := range more {
		row(choose(r.warns, warn, pass), r.name, r.text)
	}
	if host != "" {
		model()
		out.WriteString("\n" + s.paint(strong, "On "+Line(host)) + "\n")
		row(choose(d.Sandbox == nil, other, pass), "workspace", d.Workspace)
	}
	switch {
	case d.SandboxProblem != "":
		row(fail, "sandbox", d.SandboxProblem)
	case d.Sandbox == nil:
		row(other, "sandbox", "not tried")
	case d.Sandbox.Strength == sandbox.Full:
		row(pass, "sandbox", strength(*d.Sandbox))
	default:
		row(warn, "sandbox", strength(*d.Sandbox)+gaps(*d.Sandbox))
	}
	if d.Sandbox != nil && d.Sandbox.Limits != "" {
		row(pass, "limits", d.Sandbox.Limits)
	}
	for _, backend := range d.Backends {
		if backend.Isolation == nil {
			row(other, backend.Name, "unavailable: "+joinSet("\n", backend.Problem, backend.Fix))
		} else if inUse := d.Sandbox != nil && d.Sandbox.Backend == backend.Name; !inUse && backend.Isolation.Strength != sandbox.None {
			row(other, backend.Name, "available, at "+string(backend.Isolation.Strength)+" strength")
		}
	}
	for _, toolchain := range d.Toolchains {
		row(pass, "toolchain", toolchain.Name+" in "+toolchain.Root)
	}
	if host == "" {
		model()
	}
	switch {
	case !Healthy(d):
		out.WriteString("\nA session cannot run until the lines marked ✗ are fixed.\n")
	case d.ModelProblem != "":
		out.WriteString("\nA session can run once the model is set up. `bulkhead demo` and `bulkhead exec` need none.\n")
	default:
		out.WriteString("\nA session can run.\n")
	}
	return out.String()
}

func strength(isolation sandbox.Isolation) string {
	if isolation.Backend == "kube" { // its layers name the pod and the image
		return joinSet(": ", weakness(isolation), strings.Join(isolation.Layers, ", "))
	} else if isolation.Strength != sandbox.Full {
		return weakness(isolation)
	}
	return joinSet(": ", isolation.Backend+", at full strength", strings.Join(isolation.Layers, ", "))
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

// joinSet joins the parts that are not empty.
func joinSet(between string, parts ...string) (joined string) {
	for _, part := range parts {
		if joined != "" && part != "" {
			joined += between
		}
		joined += part
	}
	return joined
}
