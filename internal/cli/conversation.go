package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"crosswire/internal/message"
	"crosswire/internal/server"
)

// stdioCaller returns the caller that a client on standard input is, within the
// conversation that it has named in this process's environment, if any.
func (a *app) stdioCaller(ctx context.Context, name string) message.Caller {
	caller := server.Named(name)
	caller.MayName = true
	id, _ := a.getenv("CLAUDE_CODE_SESSION_ID")
	if id == "" {
		return caller
	}
	if command, err := claudeCommand(ctx); err != nil || continuesAnother(command, id) {
		return caller.In(id, message.UnknownParent)
	}
	return caller.In(id, "")
}

// claudeCommand returns the words of the command line of the Claude Code that started this
// process, directly or through a launcher. It returns nil if there is none.
func claudeCommand(ctx context.Context) ([]string, error) {
	const mostLaunchers = 2
	pid := strconv.Itoa(os.Getppid())
	for range mostLaunchers + 1 {
		out, err := exec.CommandContext(ctx, "ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", pid).Output() //nolint:gosec // pid is a number
		words := strings.Fields(string(out))
		if err != nil || len(words) < 2 {
			return nil, err
		}
		if slices.ContainsFunc(words[1:min(len(words), 3)], isClaude) {
			return words[1:], nil
		}
		if pid = words[0]; pid == "0" {
			break
		}
	}
	return nil, nil
}

// isClaude reports whether path is Claude Code's program, as any of its installers lays it out.
func isClaude(path string) bool {
	path = filepath.ToSlash(path)
	return strings.TrimSuffix(filepath.Base(path), ".exe") == "claude" || strings.Contains(path, "/claude-code/") || strings.Contains(path, "/claude/versions/")
}

// continuesAnother reports whether Claude Code was told to go on from a conversation other
// than id. Only `--resume ID` gives its servers the id of the conversation that it resumes.
// The other ways give them a new one.
func continuesAnother(command []string, id string) bool {
	for i, word := range command {
		flag, value, attached := strings.Cut(word, "=")
		if !attached && i+1 < len(command) {
			value = command[i+1]
		}
		switch flag {
		case "--continue", "-c", "-pc", "-cp", "--fork-session", "--from-pr", "--teleport":
			return true
		case "--resume", "-r", "-pr":
			if value != id {
				return true
			}
		}
	}
	return false
}
