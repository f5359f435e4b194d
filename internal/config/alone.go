package config

import (
	"fmt"
	"slices"
	"strings"
)

// LoadServer is Load for a process that one client starts for one server, or for
// one agent that is served as MCP. The other peers are not read and callers need no
// token, so their variables may be unset.
// If the server inherits, its Dir is "": this process's own.
func LoadServer(path, name string, getenv func(string) (string, bool)) (*Config, error) {
	c, err := (&reader{file: path, getenv: getenv, alone: name}).load()
	if err != nil {
		return nil, err
	}
	if agent, ok := c.Agents[name]; ok && !slices.Contains(agent.ServeAs, "mcp") {
		return nil, &Error{File: path, Problem: fmt.Sprintf("%q is an agent that is not served as MCP", name), Hint: "give it serve_as: [mcp]"}
	}
	if server := c.Servers[name]; server.Inherit {
		server.Dir = ""
		c.Servers[name] = server
	}
	return c, nil
}

// withoutOtherPeers drops every peer from root but the one that is to run alone.
func (r *reader) withoutOtherPeers(root node) node {
	var names []string
	found := false
	root.entries = slices.Clone(root.entries)
	for i, section := range root.entries {
		if section.key != "servers" && section.key != "agents" {
			continue
		}
		for _, peer := range section.value.entries {
			if found = found || peer.key == r.alone; section.key == "servers" {
				names = append(names, keyWord(peer.key))
			}
		}
		root.entries[i].value.entries = slices.DeleteFunc(slices.Clone(section.value.entries), func(e entry) bool { return e.key != r.alone })
	}
	if !found {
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
