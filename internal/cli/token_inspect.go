package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/engine/explain"
	"crosswire/internal/ledger"
	"crosswire/internal/trust/capability"
)

type tokenReport struct {
	ID string `json:"id"`
	capability.Grant
	Expires    time.Time `json:"expires"`
	Narrowings int       `json:"narrowings_left"`
	Status     string    `json:"status"` // valid, unverified or invalid
	Problem    string    `json:"problem,omitempty"`
}

func (a *app) inspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "inspect TOKEN",
		Short: "Show a token's limits and, where the state is at hand, whether it is valid",
		Args:  cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		token, grant, err := a.readToken(args[0])
		if err != nil {
			return err
		}
		report := tokenReport{ID: grant.ID(), Grant: *grant, Expires: grant.Expires(), Narrowings: max(0, grant.Narrowings())}
		if report.Status, report.Problem, err = a.tokenStatus(command.Context(), token, grant); err != nil {
			return err
		}
		if *asJSON {
			err = writeJSON(a.stdout, report)
		} else {
			a.printToken(report)
		}
		if report.Status == "invalid" {
			return refused(errors.New(report.Problem), "")
		}
		return err
	}
	return command
}

func (a *app) tokenStatus(ctx context.Context, token string, grant *capability.Grant) (status, problem string, err error) {
	if lapse := grant.Lapse(time.Now()); lapse != "" {
		return "invalid", lapse, nil
	}
	c, err := a.stateConfig()
	if err != nil {
		return "", "", err
	}
	l, err := openExisting(ctx, c)
	if errors.Is(err, ledger.ErrNotFound) {
		return "unverified", "there is no state here to check it against", nil
	}
	if err != nil {
		return "", "", err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	_, err = capability.NewIssuer(l.TokenSeed()).Admit(ctx, token, time.Now(), l.Revoked)
	if invalid, ok := errors.AsType[capability.Invalid](err); ok {
		return "invalid", invalid.Error(), nil
	}
	return "valid", "", err
}

func (a *app) printToken(r tokenReport) {
	a.line("Token    %s", r.ID)
	a.line("Acts for %s", r.Delegate().Flow)
	a.line("Expires  %s", clock(r.Expires))
	a.line("Depth    may be narrowed %s", count(r.Narrowings, "more time"))
	a.line("Status   %s%s", r.Status, explain.Prefixed(": ", r.Problem))
	a.line("A request must be within each of these:")
	for i, b := range r.Blocks {
		var args []string
		for _, argument := range b.Args {
			args = append(args, argument.String())
		}
		limits := explain.Prefixed("; peers ", strings.Join(b.Peers, ", ")) + explain.Prefixed("; methods ", strings.Join(b.Methods, ", ")) +
			explain.Prefixed("; tools ", strings.Join(b.Tools, ", ")) + explain.Prefixed("; arguments ", strings.Join(args, ", ")) + explain.Prefixed("; task ", b.Task)
		if !b.Expires.IsZero() {
			limits += "; until " + clock(b.Expires)
		}
		if b.Depth != nil {
			limits += fmt.Sprintf("; depth %d", *b.Depth)
		}
		a.line("  %d. %s  %s", i+1, b.ID, strings.TrimPrefix(limits, "; "))
	}
}
