package config

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"crosswire/internal/transport/postgres"
)

// shortestStateKey is the length of 128 random bits in hex.
const shortestStateKey = 32

// Postgres is what a state on PostgreSQL needs besides its name.
type Postgres struct {
	URL    string // with its password
	Key    string // the state's secret, or "" if the database holds it
	Folder string // for the files that stay on this machine
}

// OnPostgres reports whether the state is a database and not a folder.
func (c *Config) OnPostgres() bool { return postgres.IsURL(c.State) }

// Folder returns where logins and other files are kept.
func (c *Config) Folder() string {
	if c.OnPostgres() {
		return c.Postgres.Folder
	}
	return c.State
}

// SetState replaces the state with a folder or a URL from the command line.
func (c *Config) SetState(state string, getenv func(string) (string, bool)) error {
	r := &reader{getenv: getenv, unusable: map[string]bool{}}
	c.State = r.outsideState("--state", state)
	r.settleState(c)
	return r.joinMistakes()
}

func (r *reader) statePath(s string) (string, *Error) {
	if url := strings.TrimSpace(s); postgres.IsURL(url) {
		if _, err := postgres.Name(url); err != nil {
			return "", mistake("is not a valid PostgreSQL URL", "write "+postgres.Form)
		}
		return url, nil
	}
	if strings.Contains(s, "://") || strings.Contains(s, "password=") || strings.HasPrefix(s, "postgres:") {
		return "", mistake("must be a folder or a PostgreSQL URL", "write ./state, or "+postgres.Form)
	}
	return r.filePath(s)
}

// outsideState reads a state that is not named in the file, so that a path
// starts at the working directory.
func (r *reader) outsideState(source, state string) string {
	wd, _ := os.Getwd()
	state, err := (&reader{dir: wd, getenv: r.getenv}).statePath(state)
	if err != nil {
		r.reject(source, 0, err)
	}
	return state
}

func parseStateKey(_ *reader, key string) (string, *Error) {
	if key = strings.TrimSpace(key); len(key) < shortestStateKey {
		return "", mistake("is shorter than 32 characters", "make one with `openssl rand -hex 32`")
	}
	return key, nil
}

// settleState moves a URL to c.Postgres, and leaves in c.State what may be shown.
func (r *reader) settleState(c *Config) {
	if !c.OnPostgres() {
		if r.has("state_key") && c.State != "" {
			r.report(r.lines["state_key"], "state_key is for a state on PostgreSQL", "remove it: a folder keeps its key in secret.key")
		}
		return
	}
	p := &c.Postgres
	p.URL, p.Folder = c.State, r.localFolder()
	c.State, _ = postgres.Name(p.URL) // statePath has checked it
	if p.Folder == "" {
		p.Folder = filepath.Join(r.dir, "state")
	}
	if key := r.env("CROSSWIRE_STATE_KEY"); key != "" && p.Key == "" {
		var err *Error
		if p.Key, err = parseStateKey(r, key); err != nil {
			r.reject("CROSSWIRE_STATE_KEY", 0, err)
		}
	}
}

// localFolder returns where a state on PostgreSQL keeps this machine's files: in the
// folder that $CROSSWIRE_STATE names, unless the user's state folder already has some.
func (r *reader) localFolder() string {
	folder, named := r.userFolder(runtime.GOOS), r.env("CROSSWIRE_STATE")
	if named == "" || postgres.IsURL(strings.TrimSpace(named)) {
		return folder
	}
	for _, files := range []string{"logins", "init", "conversations"} {
		if _, err := os.Stat(filepath.Join(folder, files)); err == nil && folder != "" {
			return folder
		}
	}
	return r.outsideState("CROSSWIRE_STATE", named)
}

// defaultState finds the state for a file that names none.
func (r *reader) defaultState(goos string) string {
	if state := r.env("CROSSWIRE_STATE"); state != "" {
		return r.outsideState("CROSSWIRE_STATE", state)
	}
	folder := r.userFolder(goos)
	if folder == "" {
		r.report(0, "there is no home folder to keep state in", "set CROSSWIRE_STATE, or state in the config")
	}
	return folder
}

// userFolder returns the user's state folder, or "" if there is none.
func (r *reader) userFolder(goos string) string {
	base, below := r.env("HOME"), ".local/state"
	switch xdg := r.env("XDG_STATE_HOME"); {
	case filepath.IsAbs(xdg): // the XDG specification ignores a relative one
		base, below = xdg, ""
	case goos == "windows":
		base, below = r.env("LOCALAPPDATA"), ""
	case goos == "darwin":
		below = "Library/Application Support"
	}
	if base == "" {
		return ""
	}
	return filepath.Join(base, below, "crosswire")
}
