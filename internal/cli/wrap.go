package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/message"
	"crosswire/internal/server"
)

func (a *app) wrapCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "wrap [flags] -- COMMAND [ARG...]",
		Short: "Guard one stdio MCP server, with no config",
		Long: "Guard one stdio MCP server. Put this in front of the server's command in your client's config.\n" +
			"The wrapped servers of a conversation share one flow, so what is read from one\n" +
			"is stopped on its way to another.\n" +
			"A config is read only if -c names it.",
		Example: "  crosswire wrap --labels private -- npx -y @modelcontextprotocol/server-filesystem ~/records\n" +
			"  crosswire wrap --labels untrusted,outside -- uvx mcp-server-fetch",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the server's command after --")
			}
			return nil
		},
	}
	command.Flags().SetInterspersed(false)
	name := command.Flags().String("name", "", "the server's `name` in events and pins (default: made from the command)")
	labels := command.Flags().StringSlice("labels", nil, "its `labels`: "+list(message.AllLabels.Names()))
	caller := command.Flags().String("caller", "", "the `name` of the caller that the client is, if the config has several")
	command.RunE = func(command *cobra.Command, args []string) error {
		// The client picks the working folder, so a config file there may not be the
		// user's own, and is not read unless it is named.
		c, err := a.readConfig(a.configFile, config.Load)
		if err != nil {
			return err
		}
		if *name == "" {
			*name = nameFor(args)
		}
		if err := addWrapped(c, *name, *labels, args); err != nil {
			return err
		}
		return a.runStdio(command.Context(), c, server.Options{Wrapping: true}, *name, *caller)
	}
	return command
}

// addWrapped makes the command c's only peer. It keeps the labels and
// settings that c gives a server of that name.
func addWrapped(c *config.Config, name string, labels, command []string) error {
	if err := config.CheckName(name); err != nil {
		return badInput(fmt.Errorf("--name: %w", err), "")
	}
	wrapped, configured := c.Servers[name]
	wrapped.Command, wrapped.URL, wrapped.Dir, wrapped.Pin = command, "", "", wrapped.Pin || !configured
	wrapped.Ownership = wrapped.Ownership || !configured
	for _, word := range labels {
		label, ok := message.LabelNamed(strings.ToLower(strings.TrimSpace(word)))
		if !ok {
			return badInput(fmt.Errorf("--labels: there is no label %q", word), "the labels are "+list(message.AllLabels.Names()))
		}
		wrapped.Labels |= label
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return &failure{fmt.Errorf("start server: %w", err), exitFailed, "give its full path: a client's PATH may be shorter than your shell's"}
	}
	c.Servers, c.Agents = map[string]config.Server{name: wrapped}, nil
	return nil
}

var (
	launchers   = []string{"npx", "uvx", "bunx", "pipx", "uv", "node", "deno", "bun", "python", "python3", "go", "run"}
	notNameText = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// nameFor makes a name that is the same at each start and differs between
// commands, as pins and the origins of values go by name.
func nameFor(command []string) string {
	word := "server"
	for _, arg := range command {
		base := path.Base(filepath.ToSlash(arg))
		base, _, _ = strings.Cut(strings.TrimPrefix(base, "@"), "@")
		base = strings.TrimSuffix(base, path.Ext(base))
		if strings.HasPrefix(arg, "-") || slices.Contains(launchers, base) {
			continue
		}
		if base = strings.Trim(notNameText.ReplaceAllString(base[:min(len(base), 32)], "-"), "-"); base != "" {
			word = base
		}
		break
	}
	sum := sha256.Sum256([]byte(strings.Join(command, "\x00")))
	return fmt.Sprintf("%s-%x", word, sum[:3])
}
