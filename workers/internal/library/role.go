package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/toolset"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	defaultRole = "general"
	// fixedRole means the same everywhere.
	fixedRole = "explore"
)

var roleKeys = []string{"name", "description", "tools", "effects"}

var effects = map[string]policy.Effects{"read": policy.ReadFs, "write": policy.WriteFs, "net": policy.Net, "exec": policy.Exec}

// Role is the inspector's service that finds a subagent's role by name.
func Role() sdk.Tool { return sdk.NewService(wire.ToolRole, findRole) }

func findRole(ctx context.Context, call sdk.Call, name string) (wire.Role, error) {
	r := reader{granted: scope.Scope(call.Scope)}
	name = cmp.Or(strings.ToLower(strings.TrimSpace(name)), defaultRole)
	roles, err := r.roles(ctx)
	if err != nil && name != fixedRole { // what was not listed may be a narrower role of this name
		return wire.Role{}, fmt.Errorf("cannot tell what the role %.64q may do: %s", name, cause(item{}, err))
	}
	found, ok := roles[name]
	if !ok {
		return wire.Role{}, fmt.Errorf("there is no role named %.64q\nThe roles are %s.", name, names(r.roleEntries(roles)))
	}
	role, _, err := r.role(found)
	if err != nil {
		return wire.Role{}, fmt.Errorf("cannot use the role %s: %s", r.granted.Show(found.path), cause(found, err))
	}
	return role, nil
}

// roles picks each name's file without reading it, so that a broken one never gives way to a wider one.
func (r *reader) roles(ctx context.Context) (map[string]item, error) {
	items, err := r.shelf(ctx, roleShelf)
	roles := map[string]item{}
	for _, i := range items {
		switch name := i.stem(); {
		case strings.HasPrefix(name, "readme.") || name == "readme":
		case !strings.EqualFold(filepath.Ext(i.path), ".md"):
			if slices.Contains([]string{".md", ".markdown", ".txt"}, filepath.Ext(strings.TrimSpace(name))) {
				r.leaveOut("role", i, errors.New("its name must end in .md"))
			}
		case name == fixedRole && i.origin != builtIn:
			r.leaveOut("role", i, errors.New(fixedRole+" is built in, and cannot be replaced"))
		default:
			roles[name] = i
		}
	}
	return roles, err
}

func (r *reader) roleEntries(roles map[string]item) (entries []relayed.Entry) {
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		if _, description, err := r.role(roles[name]); err != nil {
			r.leaveOut("role", roles[name], err)
		} else {
			entries = append(entries, relayed.Entry{Name: name, Description: description, Origin: roles[name].origin})
		}
	}
	return entries
}

func (r *reader) role(i item) (role wire.Role, description string, err error) {
	doc, err := r.read(i.origin, r.target(roleShelf, i))
	if err == nil {
		role, err = asRole(i.stem(), doc)
	}
	if err == nil {
		description, err = doc.description()
	}
	return role, description, err
}

// asRole refuses all that it does not understand, since that may have been meant as a limit.
func asRole(name string, doc document) (wire.Role, error) {
	if err := checkName(name); err != nil {
		return wire.Role{}, err
	}
	for _, key := range slices.Sorted(maps.Keys(doc.fields)) {
		if !slices.Contains(roleKeys, key) {
			return wire.Role{}, fmt.Errorf("it has the key %.64q, and the keys are %s", key, strings.Join(roleKeys, ", "))
		}
	}
	for _, key := range []string{"tools", "effects"} {
		if doc.fields[key] == nil && holdsKey(doc.header, key) {
			return wire.Role{}, fmt.Errorf("its %s is indented, and so is part of the key above it. If that line is prose, begin it with another word", key)
		}
	}
	if doc.fields["name"] != nil && asName(doc.text("name")) != name {
		return wire.Role{}, errors.New("its name is not that of its file")
	}
	tools, err := doc.list("tools")
	if tools != nil {
		tools, err = toolset.Expand(tools)
	}
	if err != nil {
		return wire.Role{}, errors.New(oneLine(strings.Replace(err.Error(), "\n", ". ", 1)))
	}
	withheld, err := withheld(doc)
	return wire.Role{Name: name, Tools: tools, Withheld: uint8(withheld), Instructions: doc.body}, err
}

// withheld is every effect that the role does not list, if it lists any.
func withheld(doc document) (policy.Effects, error) {
	words, err := doc.list("effects")
	if words == nil {
		return policy.Pure, err
	}
	rest := policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec
	for _, word := range words {
		effect, ok := effects[strings.ToLower(word)]
		if !ok {
			return rest, fmt.Errorf("it has the effect %.64q, and the effects are read, write, net, exec", word)
		}
		rest &^= effect
	}
	return rest, nil
}
