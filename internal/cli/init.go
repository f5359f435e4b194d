package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/setup"
	"crosswire/internal/setup/client"
)

type initFlags struct {
	apply, undo, add, force, yes, dryRun bool
}

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [FILE...]",
		Short: "Write a config from your clients' MCP configs, and point them at the gateway",
		Long: "Write " + defaultConfigFile + " from the MCP configs of Claude Code, Claude Desktop, Cursor and VS Code, or\n" +
			"from the files named. It suggests labels and starts in observe mode. No server is started or contacted.",
		Example: "  crosswire init\n  crosswire init --apply\n  crosswire init --undo",
	}
	var f initFlags
	command.Flags().BoolVar(&f.apply, "apply", false, "point the clients at the gateway, after showing the change and keeping a backup")
	command.Flags().BoolVar(&f.undo, "undo", false, "restore the clients' configs")
	command.Flags().BoolVar(&f.add, "add", false, "add the servers that an existing config lacks")
	command.Flags().BoolVar(&f.force, "force", false, "replace an existing config")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask before --apply")
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be done, and write nothing")
	command.RunE = func(command *cobra.Command, files []string) error {
		switch {
		case f.undo && (f.apply || f.add || f.force):
			return badInput(errors.New("--undo does not go with --apply, --add or --force"), "")
		case f.add && f.force:
			return badInput(errors.New("give --add or --force, not both"), "")
		}
		site, err := a.site()
		if err != nil {
			return err
		}
		for i := range files {
			if files[i], err = filepath.Abs(files[i]); err != nil {
				return err
			}
		}
		if f.undo {
			return a.undoInit(site, files, f.dryRun)
		}
		return a.runInit(command.Context(), site, files, f)
	}
	return command
}

// site takes the state folder from no config, so that --undo works without one.
func (a *app) site() (setup.Site, error) {
	c, err := a.readConfig("", config.Load)
	if err != nil {
		return setup.Site{}, err
	}
	dir, err1 := os.Getwd()
	file, err2 := filepath.Abs(cmp.Or(a.configFile, defaultConfigFile))
	program, err3 := ownPath()
	machine := client.Machine{OS: runtime.GOOS, Dir: dir, Getenv: a.getenv}
	return setup.Site{Machine: machine, Program: program, Config: file, State: c.Folder()}, errors.Join(err1, err2, err3)
}

// ownPath prefers the path by which the program was started: a package
// manager's link outlives the version that it leads to.
func ownPath() (string, error) {
	if path, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(path)
	}
	return os.Executable()
}

func (a *app) runInit(ctx context.Context, site setup.Site, files []string, f initFlags) error {
	_, err := os.Stat(site.Config)
	exists := err == nil
	if exists && !f.apply && !f.add && !f.force {
		return badInput(fmt.Errorf("%q already exists", site.Config), "--apply points the clients at it, --add adds the servers that it lacks, and --force replaces it")
	}
	survey, err := a.survey(site, files)
	if err != nil {
		return err
	}
	choice := setup.Keep
	switch {
	case f.force && exists && survey.DependsOnConfig():
		return badInput(fmt.Errorf("clients start their servers from %q, so it was not replaced", site.Config), "run `crosswire init --undo` first, or use --add")
	case len(survey.Servers) == 0 && (!exists || f.force):
		return badInput(errors.New("found no MCP server to guard"), "run this in your project's folder, or name a client's config: crosswire init FILE")
	case f.force:
		choice = setup.Replace
	case f.add:
		choice = setup.Extend
	}
	plan, err := survey.Plan(choice)
	if err != nil {
		return err
	}
	if err := a.printPlan(plan); err != nil {
		return err
	}
	if f.apply {
		return a.applyInit(ctx, site, plan, f)
	}
	if len(plan.New) == 0 {
		a.note("%s already has every server", site.Config)
		return nil
	}
	if err := a.writeConfig(site, plan, f.dryRun); err != nil || f.dryRun {
		return err
	}
	a.note("check its labels, then run this again with --apply to point the clients at the gateway")
	return nil
}

// survey reads the files, or else the clients' usual ones, and says what it leaves out.
func (a *app) survey(site setup.Site, files []string) (*setup.Survey, error) {
	named := len(files) > 0
	if !named {
		files = site.Locate()
	}
	survey, err := site.Survey(files)
	if err != nil {
		return nil, err
	}
	if named && len(survey.Unreadable) > 0 {
		return nil, badInput(errors.Join(survey.Unreadable...), "")
	}
	for _, err := range survey.Unreadable {
		a.note("warning: %v; its servers are not guarded", err)
	}
	for _, e := range survey.Guarded {
		a.note("%q in %s already points at Crosswire", e.Name(), site.Short(e.File))
	}
	for _, e := range survey.Left {
		a.note("%q in %s is not guarded: %s", e.Name(), site.Short(e.File), e.Obstacle)
	}
	return survey, nil
}

func (a *app) printPlan(plan *setup.Plan) error {
	if len(plan.New) == 0 {
		return nil
	}
	rows := [][]string{{"SERVER", "KNOWN AS", "LABELS", "USED BY"}}
	for _, s := range plan.New {
		labels := setup.Labels(s.Preset)
		if len(s.Preset.Tools) > 0 {
			labels = append(labels, "per tool")
		}
		rows = append(rows, []string{s.Name, cmp.Or(s.Preset.Title, "unknown: label it"), list(labels), list(s.Clients())})
	}
	return a.table(rows)
}

func (a *app) writeConfig(site setup.Site, plan *setup.Plan, dryRun bool) error {
	if len(plan.New) == 0 {
		return nil
	}
	verb := "would write"
	if !dryRun {
		if err := plan.WriteConfig(); err != nil {
			return err
		}
		verb = "wrote"
	}
	a.line("%s %s to %s, in %s mode", verb, count(len(plan.New), "server"), site.Config, plan.Mode)
	for _, s := range plan.New {
		if s.HoldsSecret() {
			a.note("warning: the section of %q seems to hold a secret; keep the file out of version control", s.Name)
		}
	}
	return nil
}
