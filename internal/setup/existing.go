package setup

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"crosswire/internal/config"
)

// An existing config is one that the user may have edited, or written.
type existing struct {
	*config.Config
	text  string
	marks map[string]string // from an entry's mark to its server's name
}

var (
	keyLine     = regexp.MustCompile(`^\s+["']?([\w.-]+)["']?:\s*(#.*)?$`)
	markLine    = regexp.MustCompile(`^\s*# from .* \[(v1:[0-9a-f]+)\]$`)
	serversLine = regexp.MustCompile(`(?m)^servers:[ \t]*(?:#.*)?(\r?\n)(?:[ \t]*(?:#.*)?\r?\n)*( *)`)
)

func (site Site) parseExisting(text []byte) (*existing, error) {
	c, err := config.ParseState(text, site.Config, site.Getenv)
	if err != nil {
		return nil, err
	}
	e := &existing{Config: c, text: string(text), marks: map[string]string{}}
	name := ""
	for line := range strings.Lines(e.text) {
		line = strings.TrimRight(line, " \r\n")
		_, known := c.Servers[name]
		if mark := markLine.FindStringSubmatch(line); mark != nil && known {
			e.marks[mark[1]] = name
		} else if key := keyLine.FindStringSubmatch(line); key != nil {
			name = key[1]
		} else if !strings.HasPrefix(strings.TrimSpace(line), "# from ") {
			name = "" // a section that is commented out must not pass its marks to the one above
		}
	}
	return e, nil
}

// find returns the name of the config's server that an entry stands for, or "". It
// goes by the entry's mark (see translation.mark). Failing that, a server must have
// the entry's name and the same command, URL, environment and headers.
func (e *existing) find(site Site, server *Server, use *translation) string {
	if name, ok := e.marks[use.mark()]; ok {
		return name
	}
	fresh, err := config.ParseState(site.render([]*Server{server}), site.Config, site.Getenv)
	if err != nil || !e.hasVariablesOf(use.definition) {
		return ""
	}
	want := fresh.Servers[server.Name]
	for _, name := range []string{server.Name, use.entry.Name()} {
		got, ok := e.Servers[name]
		if ok && slices.Equal(got.Command, want.Command) && got.URL == want.URL && maps.Equal(got.Env, want.Env) && maps.Equal(got.Headers, want.Headers) {
			return name
		}
	}
	return ""
}

// hasVariablesOf compares as text the values that hold a variable: once parsed,
// all those whose variable is unset look alike.
func (e *existing) hasVariablesOf(d definition) bool {
	values := slices.Concat(d.command, []string{d.url}, slices.Collect(maps.Values(d.env)), slices.Collect(maps.Values(d.headers)))
	return !slices.ContainsFunc(values, func(value string) bool {
		return strings.Contains(value, "${") && !strings.Contains(e.text, value) && !strings.Contains(e.text, scalar(value))
	})
}

func (e *existing) names() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(e.Servers)), maps.Keys(e.Agents))
}

// with returns the text with further sections at the top of servers, in the
// file's own indentation and line ends.
func (e *existing) with(site Site, sections string) ([]byte, error) {
	text := e.text
	if !serversLine.MatchString(text) {
		text += "\nservers:\n"
	}
	at := serversLine.FindStringSubmatchIndex(text)
	lineEnd, indent := text[at[2]:at[3]], text[at[4]:at[5]]
	if indent != "" {
		sections = regexp.MustCompile(`(?m)^  `).ReplaceAllString(sections, indent)
	}
	joined := []byte(text[:at[3]] + strings.ReplaceAll(sections+"\n", "\n", lineEnd) + text[at[3]:])
	if _, err := config.ParseState(joined, site.Config, site.Getenv); err != nil {
		return nil, &config.Error{File: site.Config, Problem: "servers cannot be added to this layout", Hint: "write servers: on a line of its own, with the servers below it"}
	}
	return joined, nil
}
