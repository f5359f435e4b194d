package cli

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// openBrowser starts the first browser that exists, and does not wait for it.
// No shell sees the URL, which a peer chose.
func (a *app) openBrowser(url string) (err error) {
	for _, words := range a.browsers() {
		if i := slices.Index(words, "%s"); i > 0 {
			words[i] = url
		} else {
			words = append(words, url)
		}
		browser := exec.Command(words[0], words[1:]...)
		if err = browser.Start(); err == nil {
			return browser.Process.Release()
		}
	}
	return err
}

// browsers returns the commands that $BROWSER lists, or else the system's.
func (a *app) browsers() (commands [][]string) {
	listed, _ := a.getenv("BROWSER")
	for _, entry := range filepath.SplitList(listed) {
		if _, err := exec.LookPath(entry); err == nil { // a path may hold spaces
			commands = append(commands, []string{entry})
		} else if words := strings.Fields(entry); len(words) > 0 {
			commands = append(commands, words)
		}
	}
	switch {
	case len(commands) > 0:
		return commands
	case runtime.GOOS == "darwin":
		return [][]string{{"open"}}
	case runtime.GOOS == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler"}}
	}
	return [][]string{{"xdg-open"}}
}
