package config

import (
	"fmt"
	"slices"
	"strings"
)

// LoadServer is Load for a process that one client starts for one server. The
// other peers are not read and callers need no token, so their variables may be
// unset. If the server inherits, its Dir is "": this process's own.
func LoadServer(path, name string, getenv func(string) (string, bool)) (*Config, error) {
	c, err := (&reader{file: path, getenv: getenv, alone: name}).load()
	if err != nil {
		return nil, err
	}
	if server := c.Servers[name]; server.Inherit {
		server.Dir = ""
		c.Servers[name] = server
	}
	return c, nil
}

// withoutOtherPeers drops every peer from root but the server that is to run alone.
func (r *reader) withoutOtherPeers(root node) node {
	var names []string
	root.entries = slices.DeleteFunc(slices.Clone(root.entries), func(e entry) bool { return e.key == "agents" })
	for i, section := range root.entries {
		if section.key != "servers" {
			continue
		}
		for _, server := range section.value.entries {
			names = append(names, keyWord(server.key))
		}
		root.entries[i].value.entries = slices.DeleteFunc(slices.Clone(section.value.entries), func(e entry) bool { return e.key != r.alone })
	}
	if !slices.Contains(names, r.alone) {
		hint := "add it under servers"
		if slices.Sort(names); len(names) > 0 {
			hint = "the servers are " + strings.Join(names, ", ")
		}
		r.report(0, fmt.Sprintf("no server is named %q", r.alone), hint)
	}
	return root
}

// canSkip reports whether the value at path may name a variable that is unset.
func (r *reader) canSkip(path string) bool {
	return r.stateOnly && path != "state" && path != "state_key" || r.alone != "" && (path == "telemetry.metrics_token" || strings.HasPrefix(path, "callers.") && strings.HasSuffix(path, ".token"))
}
