package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/engine/explain"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// choices lists what may follow args. A choice may have a tab and a description.
type choices func(ctx context.Context, args []string) []string

// addCompletions teaches the shell the values of flags and arguments. What
// cannot be read offers nothing, and completing never creates state.
func (a *app) addCompletions(command *cobra.Command) {
	flags := map[string]choices{
		"labels": fixed(message.AllLabels.Names()),
		"action": fixed(actionNames()),
		"server": a.fromConfig(mcpPeerNames),
		"peer":   a.fromConfig(peerNames),
		"caller": a.fromConfig(callerNames),
	}
	for name, source := range flags {
		if flag := command.Flags().Lookup(name); flag != nil {
			// This fails only where a command has brought its own completion.
			_ = command.RegisterFlagCompletionFunc(name, completion(source, flag.Value.Type() == "stringSlice"))
		}
	}
	arguments := map[string]choices{
		"crosswire approve":      first(a.fromLedger(waitingCalls)),
		"crosswire explain":      first(a.fromLedger(stoppedEvents)),
		"crosswire flow reset":   first(a.fromLedger(flowNames)),
		"crosswire pins approve": a.fromLedger(withheldDefinitions),
	}
	if source, ok := arguments[command.CommandPath()]; ok {
		command.ValidArgsFunction = completion(source, false)
	}
	for _, child := range command.Commands() {
		a.addCompletions(child)
	}
}

// completion offers the choices that fit what is typed; in a list, after its last comma.
func completion(source choices, isList bool) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		earlier := ""
		if isList {
			earlier = typed[:strings.LastIndex(typed, ",")+1]
		}
		for _, choice := range source(command.Context(), args) {
			// A peer names its tools, and a shell would obey some names.
			word, _, _ := strings.Cut(choice, "\t")
			harmless := !slices.ContainsFunc(strings.Split(word, "/"), func(part string) bool { return config.CheckName(strings.ReplaceAll(part, "_", "-")) != nil })
			if harmless && strings.HasPrefix(earlier+word, typed) && !slices.Contains(strings.Split(earlier, ","), word) {
				offers = append(offers, earlier+choice)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func fixed(words []string) choices { return func(context.Context, []string) []string { return words } }

func first(source choices) choices {
	return func(ctx context.Context, args []string) []string {
		if len(args) > 0 {
			return nil
		}
		return source(ctx, args)
	}
}

func (a *app) fromConfig(names func(*config.Config) []string) choices {
	return func(context.Context, []string) []string {
		c, err := a.stateConfig()
		if err != nil {
			return nil
		}
		return names(c)
	}
}

// mcpPeerNames lists the servers, and the agents that are served as MCP.
func mcpPeerNames(c *config.Config) []string {
	return slices.DeleteFunc(peerNames(c), func(name string) bool {
		agent, ok := c.Agents[name]
		return ok && !slices.Contains(agent.ServeAs, "mcp")
	})
}

func peerNames(c *config.Config) []string {
	return append(slices.Sorted(maps.Keys(c.Servers)), slices.Sorted(maps.Keys(c.Agents))...)
}

func callerNames(c *config.Config) []string {
	if len(c.Callers) == 0 {
		return []string{config.LocalCaller}
	}
	return slices.Sorted(maps.Keys(c.Callers))
}

func (a *app) fromLedger(read func(context.Context, *ledger.Ledger, []string) []string) choices {
	return func(ctx context.Context, args []string) []string {
		c, err := a.stateConfig()
		if err != nil {
			return nil
		}
		l, err := openExisting(ctx, c)
		if err != nil {
			return nil
		}
		defer func() { _ = l.Close() }() // nothing was written
		return read(ctx, l, args)
	}
}

func eventChoice(e ledger.Event) string {
	return e.ID + "\t" + printable(strings.TrimSpace(string(e.Action)+" "+e.Peer+" "+e.Rule))
}

func waitingCalls(ctx context.Context, l *ledger.Ledger, _ []string) (ids []string) {
	holds, _ := l.Holds(ctx)
	for _, h := range holds {
		ids = append(ids, eventChoice(h.Event))
	}
	return ids
}

func stoppedEvents(ctx context.Context, l *ledger.Ledger, _ []string) (ids []string) {
	events, _, _ := l.Latest(ctx, 20, func(e ledger.Event) bool { return e.Action != message.Allow })
	for _, e := range events {
		ids = append(ids, eventChoice(e))
	}
	return ids
}

func flowNames(ctx context.Context, l *ledger.Ledger, _ []string) (names []string) {
	flows, _ := l.Flows(ctx)
	for _, f := range flows {
		names = append(names, f.Name)
	}
	return names
}

func withheldDefinitions(ctx context.Context, l *ledger.Ledger, args []string) (words []string) {
	all, _ := explain.Definitions(ctx, l)
	for _, d := range all {
		switch {
		case !d.Latest.Pending:
		case len(args) == 0:
			words = append(words, d.Peer)
		case len(args) == 1 && args[0] == d.Peer && d.Name == "":
			words = append(words, d.Kind)
		case len(args) == 1 && args[0] == d.Peer:
			words = append(words, d.Name)
		}
	}
	return slices.Compact(words)
}
