package config

import "slices"

// policyKeys say what becomes of a message. None names a peer, a file or an
// address to connect to, and a key that does must not join them.
var policyKeys = []string{"mode", "profile", "tracking", "flow_idle", "rules", "known", "limits"}

// ParsePolicy reads only the keys of a config that say what becomes of a
// message, so that they can be applied to other peers. No variable is set. It
// also returns the keys that it left unread. The result has no State.
func ParsePolicy(text []byte, path string) (c *Config, unread []string, err error) {
	whole := configKind()
	known, _ := whole.schema["properties"].(schema)
	policy, err := Read(text, path, kind[Config]{read: func(r *reader, at string, root node, into *Config) {
		root.entries = slices.DeleteFunc(slices.Clone(root.entries), func(e entry) bool {
			skip := known[e.key] != nil && !slices.Contains(policyKeys, e.key)
			if skip {
				unread = append(unread, e.key)
			}
			return skip
		})
		whole.read(r, at, root, into)
		r.checkRules(into.Rules)
	}})
	policy.Path = path
	return &policy, unread, err
}
