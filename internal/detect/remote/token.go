package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// commandTokenAge is short because gcloud prints a cached token, which may have only minutes left.
const commandTokenAge = time.Minute

// Google says how to reach one of Google's services. Credentials are never discovered.
type Google struct {
	URL          string // in place of Google's endpoint
	Token        string
	TokenCommand []string // prints a token

	mu      sync.Mutex
	printed string
	at      time.Time
}

func (g *Google) token(ctx context.Context) (string, error) {
	if len(g.TokenCommand) == 0 {
		return g.Token, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.at) < commandTokenAge {
		return g.printed, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command := exec.CommandContext(ctx, g.TokenCommand[0], g.TokenCommand[1:]...)
	command.WaitDelay = time.Second
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("run token_command: %w", err)
	}
	words := strings.Fields(string(out))
	if len(words) != 1 {
		return "", errors.New("token_command must print the token and nothing else")
	}
	g.printed, g.at = words[0], time.Now()
	return g.printed, nil
}

// lastToken returns the token that was last in use.
func (g *Google) lastToken() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return cmp.Or(g.printed, g.Token)
}

// post calls a method on behalf of a project, which a person's own token needs named.
// text is what the request asks about, and is kept out of errors.
func (g *Google) post(ctx context.Context, endpoint, path, project, text string, request, answer any) error {
	token, err := g.token(ctx)
	if err != nil {
		return err
	}
	if g.URL != "" {
		endpoint = strings.TrimRight(g.URL, "/")
	}
	err = post(ctx, endpoint+path, http.Header{"Authorization": {"Bearer " + token}, "X-Goog-User-Project": {project}}, request, answer)
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return fmt.Errorf("%w%s", err, googleReason(refusal.body, text, token))
	}
	return err
}
