package setup

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/setup/client"
	"crosswire/internal/setup/preset"
)

// A Server is one server, which several entries may name.
type Server struct {
	Name   string
	Preset preset.Preset

	uses []*translation
}

// is reports whether t names this server. Where variables hide what an entry
// reaches, as with two accounts at one service, its name has to agree too.
func (s *Server) is(t *translation) bool {
	if s.uses[0].String() != t.String() || strings.Contains(t.String(), "${") && s.uses[0].entry.Name() != t.entry.Name() {
		return false
	}
	for _, use := range s.uses {
		for name, secret := range use.secrets {
			if other, ok := t.secrets[name]; ok && other != secret {
				return false
			}
		}
		if use.entry.Project != t.entry.Project && slices.ContainsFunc(t.command, func(word string) bool { return strings.HasPrefix(word, ".") }) {
			return false
		}
	}
	return true
}

// nameServers gives each server a name that Crosswire allows and that is not taken.
func (s *Survey) nameServers(taken []string) {
	for _, server := range s.Servers {
		e := server.uses[0].entry
		base := e.Name()
		if config.CheckName(base) != nil {
			base = cmp.Or(slug(base), "server")
		}
		name := base
		for n := 2; slices.Contains(taken, name); n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		server.Name, taken = name, append(taken, name)
	}
}

func slug(name string) string { return strings.Trim(notAlphanum.ReplaceAllString(name, "-"), "-") }

// Clients lists the clients that use the server.
func (s *Server) Clients() (names []string) {
	for _, use := range s.uses {
		names = append(names, string(use.entry.Client))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HoldsSecret reports whether the server's section seems to hold a secret.
func (s *Server) HoldsSecret() bool { return s.uses[0].holds }

// MayNeedSignIn reports whether an entry names a remote server and sends it no token.
func MayNeedSignIn(e client.Entry) bool { return strings.HasPrefix(e.URL, "https:") && !sendsToken(e) }

// Outline describes how an entry reaches its server, without the parts that may be secret.
func Outline(e client.Entry) string {
	if e.URL == "" {
		program, _, _ := strings.Cut(strings.Fields(e.Command[0])[0], "=")
		return baseName(program) + " …"
	}
	if u, err := url.Parse(e.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host + "/…"
	}
	return "a url"
}
