package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

const (
	braveKey = "BRAVE_API_KEY"
	// placeholder follows the name of a variable whose key the supervisor adds.
	placeholder = "=bulkhead-adds-the-real-key"
)

func faulty(format string, args ...any) resolved.Account {
	return resolved.Account{Fault: fmt.Sprintf(format, args...)}
}

// accounts works out every address that a key may go to.
func accounts(layers []Layer, in resolved.Request) resolved.Accounts {
	all := resolved.Accounts{Models: map[string]resolved.Account{}, Search: search(layers), Secrets: secretHeaders(layers), KeyVariables: keyVariables(layers)}
	main, fault := mainProvider(layers, in)
	all.Unnamed = main == "" && fault == ""
	for _, use := range []string{"main", "fallback", "side", "embedding"} {
		provider, own := main, layers
		if use != "main" {
			if Text(layers, use+"_model") == "" {
				continue
			}
			provider = cmp.Or(Text(layers, use+"_provider"), main)
			own = inPlaceOfMain(layers, use, provider, provider != Text(layers, "provider"))
		}
		if all.Models[use] = (resolved.Account{Fault: cmp.Or(fault, noModel())}); provider != "" {
			all.Models[use] = modelAccount(provider, own, in.Variables, use == "embedding")
		}
	}
	if _, set := all.Models["side"]; set {
		if all.SideJobs = value[[]string](layers, "side_jobs"); all.SideJobs == nil {
			all.SideJobs = sideJobs
		}
	}
	for _, name := range union(layers, "credential") {
		all.Credentials = append(all.Credentials, credential(name, layers, in))
	}
	addStore(&all, layers)
	return all
}

var sideJobs = []string{"route", "title", "narrate", "suggest"}

// keyVariables names all that hold a key, whether or not this session uses it.
func keyVariables(layers []Layer) []string {
	// Other programs keep keys for the same providers in the first two.
	names := []string{"ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", braveKey, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
	for _, p := range Presets() {
		names = append(names, p.KeyEnv)
	}
	for _, l := range layers {
		if name := Text([]Layer{l}, "key_env"); name != "" {
			names = append(names, name)
		}
		for _, fields := range value[map[string]map[string]string]([]Layer{l}, "credentials") {
			names = append(names, fields["env"])
		}
	}
	return names
}

// secretHeaders has, by origin, the values of the headers whose names suggest a secret.
func secretHeaders(layers []Layer) map[string][]string {
	secrets := map[string][]string{}
	for _, l := range layers {
		for name, text := range value[map[string]string]([]Layer{l}, "headers") {
			if suggestsSecret(name) {
				origin := l["headers"].Origin
				secrets[origin] = append(secrets[origin], strings.TrimPrefix(text, "Bearer "))
			}
		}
	}
	return secrets
}

func suggestsSecret(header string) bool {
	return slices.ContainsFunc([]string{"Auth", "Key", "key", "Token", "Secret", "Cookie", "Password"}, func(sign string) bool { return strings.Contains(header, sign) })
}

// credential is one that the user grants to the shell.
func credential(name string, layers []Layer, in resolved.Request) resolved.Account {
	defined := value[map[string]map[string]string](layers, "credentials")
	if fields, ok := defined[strings.ToLower(name)]; ok {
		return resolved.Account{
			Name: name, URL: fields["url"], Header: fields["header"], Prefix: fields["prefix"], User: fields["user"], KeyEnv: fields["env"],
			Env:     []string{fields["env"] + placeholder},
			Missing: "the variable that holds the credential " + name + " is not set\nExport it. In the settings, env takes its name, not the secret.",
		}
	}
	p := presetNamed(strings.ToLower(name))
	if p.Name == "" || p.Cloud {
		return faulty("there is no credential named %.64q\nDefine it under [credentials.NAME] in %s, or use a provider that is not a cloud: %s.",
			name, in.File, strings.Join(append(slices.Sorted(maps.Keys(defined)), Providers()...), ", "))
	}
	// It goes where Bulkhead's own requests with that key would go.
	var own []Layer
	if Text(layers, "provider") == p.Name {
		own = MeantFor(layers, "provider", p.Name)
	}
	a := providerAccount(Locate(p, layers, in.Variables), own, layers)
	to, err := url.Parse(a.URL)
	if a.Fault != "" || err != nil {
		return a
	}
	base := url.URL{Scheme: to.Scheme, Host: to.Host, Path: strings.TrimSuffix(to.Path, "/"+string(p.Protocol))}
	if a.URL = base.String(); a.Header == "Authorization" {
		a.Prefix = "Bearer"
	}
	if p.Protocol == wire.Messages {
		base.Path = strings.TrimSuffix(base.Path, "/v1")
	}
	a.Env = []string{p.KeyEnv + placeholder, strings.ToUpper(p.Name) + "_BASE_URL=" + base.String()}
	return a
}

// search is the search service. Its Name is the kind of service.
func search(layers []Layer) resolved.Account {
	const none = "no search service is set up\nThe user can set search_url to a SearXNG server, or set search = \"brave\" and export " + braveKey + "."
	kind, given := Text(layers, "search"), Text(layers, "search_url")
	switch {
	case kind == "brave":
		return resolved.Account{Name: kind, URL: endingIn(cmp.Or(given, "https://api.search.brave.com"), "/res/v1/web/search"),
			Header: "X-Subscription-Token", KeyEnv: braveKey, Missing: none}
	case given != "":
		return resolved.Account{Name: "searxng", URL: endingIn(given, "/search"), Header: "Accept", Prefix: "application/json"}
	}
	return resolved.Account{Fault: none}
}

// endingIn adds a path to an address that does not end in it already.
func endingIn(address, path string) string {
	to, _ := url.Parse(address) // it was checked
	to.Path, to.RawPath = strings.TrimSuffix(strings.TrimRight(to.Path, "/"), path)+path, ""
	return to.String()
}
