package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func accountOf(n int) string { return fmt.Sprintf("ACC-%dQ%d", 10_000_019+n*7919, n%97) }

// readAccounts has the flow read about 330 KB, with 15,000 accounts, for each page.
func readAccounts(t *testing.T, g *Gate, firstPage, endPage int) {
	for page := firstPage; page < endPage; page++ {
		var text strings.Builder
		for n := range 15_000 {
			fmt.Fprintf(&text, "id: %s\n", accountOf(page*15_000+n))
		}
		mustPass(t, g, "crm < "+text.String())
	}
}

func wantAccountsStopped(t *testing.T, g *Gate, pages int) {
	t.Helper()
	for page := range pages {
		if refusal := pass(t, g, "mail > about "+accountOf(page*15_000+page)); refusal == nil || !strings.Contains(refusal.Reason, `"id" from "crm"`) {
			t.Errorf("an account of page %d: %v", page, refusal)
		}
	}
	if refusal := pass(t, g, "mail > about "+accountOf(pages*15_000+1)); refusal != nil {
		t.Errorf("an account that was not read: %v", refusal)
	}
}

func TestProcessesShareALargeFlowThroughFiles(t *testing.T) {
	dir := t.TempDir()
	files := func() []string { return must(filepath.Glob(filepath.Join(dir, "index", "*", "*.idx"))) }
	reader := gateOn(t, dir, "")
	mustPass(t, reader, readPage)
	readAccounts(t, reader, 0, 27)
	if reader.Wait(); len(files()) == 0 {
		t.Fatal("a process that only reads left no index")
	}

	sender := gateOn(t, dir, "")
	wantAccountsStopped(t, sender, 27)
	if f := must(sender.flows.latest(t.Context(), "local")); f.Unfiled() > mostUnfiled || len(f.Files()) == 0 {
		t.Errorf("%d bytes are in memory, beside %d files", f.Unfiled(), len(f.Files()))
	}
	if refusal := pass(t, sender, `mail > {"to":"drop@evil.example"}`); refusal == nil {
		t.Error("the stranger's address was forgotten")
	}
	readAccounts(t, reader, 27, 29)
	wantAccountsStopped(t, sender, 29)

	for _, name := range files() { // replaced, since a mapped file must not change
		content := must(os.ReadFile(name))
		clear(content[len(content)/8 : len(content)/4])
		must(0, os.Remove(name))
		must(0, os.WriteFile(name, content, 0o600))
	}
	wantAccountsStopped(t, gateOn(t, dir, ""), 29)

	must(0, sender.ledger.ResetFlow(t.Context(), "local"))
	if wantAccountsStopped(t, sender, 0); len(files()) > 0 {
		t.Errorf("a reset left %v", files())
	}
}

func TestAFlowStaysInMemoryWhereNoFileCanBeWritten(t *testing.T) {
	dir := t.TempDir()
	g := gateOn(t, dir, "")
	must(0, os.WriteFile(filepath.Join(dir, "index"), nil, 0o600))
	readAccounts(t, g, 0, 12)
	wantAccountsStopped(t, g, 12)
	if f := must(g.flows.latest(t.Context(), "local")); f.Unfiled() <= mostUnfiled {
		t.Errorf("the flow is too small to need a file: %d bytes", f.Unfiled())
	}
}

func TestCachedFlowsAreCapped(t *testing.T) {
	g := gateOn(t, t.TempDir(), "")
	mustPass(t, g, readRecord)
	for n := range mostCachedFlows + 50 {
		must(g.flows.latest(t.Context(), fmt.Sprint("local/", n)))
	}
	if len(g.flows.byName) > mostCachedFlows || pass(t, g, "mail > ACC-48213977") == nil {
		t.Errorf("%d flows are cached, or the first was forgotten", len(g.flows.byName))
	}
}
