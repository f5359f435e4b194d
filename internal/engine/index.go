package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/edsrzf/mmap-go"
	"github.com/gofrs/flock"

	"crosswire/internal/engine/flow"
	"crosswire/internal/ledger"
)

// An indexFolder holds the index files of one flow, which all processes on a machine
// map. The files only save work: each is checked, and is ignored if it does not fit
// the ledger.
type indexFolder struct {
	ledger *ledger.Ledger
	keys   *flow.Keys
	id     ledger.FlowID
}

const (
	fileName  = "%d-%d.idx" // the block after which it starts, and its last
	lockName  = "lock"
	shareWait = 20 * time.Second // for another process that is writing a file
)

func nameOf(file *flow.File) string { return fmt.Sprintf(fileName, file.After, file.Summary.Seq) }

// longest returns the flow that the folder's files give, if they reach further than
// f's own files. Otherwise it returns f.
func (x indexFolder) longest(ctx context.Context, f *flow.Flow) *flow.Flow {
	if chain := x.chain(ctx, f.Files()); reach(chain) > reach(f.Files()) {
		return flow.FromFiles(x.keys, chain)
	}
	return f
}

func reach(chain []*flow.File) int64 {
	if len(chain) == 0 {
		return 0
	}
	return chain[len(chain)-1].Summary.Seq
}

// chain returns files that follow one another from the flow's start, each the longest
// sound one that fits. Those among open are not opened again.
func (x indexFolder) chain(ctx context.Context, open []*flow.File) (chain []*flow.File) {
	entries, _ := os.ReadDir(x.ledger.IndexFolder(x.id)) // most flows have none
	ends := map[int64][]int64{}
	for _, entry := range entries {
		var after, last int64
		if _, err := fmt.Sscanf(entry.Name(), fileName, &after, &last); err == nil && last > after {
			ends[after] = append(ends[after], last)
		}
	}
	for after := int64(0); len(ends[after]) > 0; after = reach(chain) {
		slices.Sort(ends[after])
		last := ends[after][len(ends[after])-1]
		ends[after] = ends[after][:len(ends[after])-1]
		name := fmt.Sprintf(fileName, after, last)
		if i := slices.IndexFunc(open, func(file *flow.File) bool { return nameOf(file) == name }); i >= 0 {
			chain = append(chain, open[i])
		} else if file, err := x.open(ctx, name); err == nil {
			chain = append(chain, file)
		}
	}
	return chain
}

func (x indexFolder) open(ctx context.Context, name string) (*flow.File, error) {
	f, err := os.Open(filepath.Join(x.ledger.IndexFolder(x.id), name))
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // the mapping outlasts it
	mapped, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	file, err := flow.OpenFile(x.keys, mapped, f)
	if err != nil {
		return nil, errors.Join(err, mapped.Unmap())
	}
	runtime.AddCleanup(file, func(m mmap.MMap) { _ = m.Unmap() }, mapped)
	// An event's id is never used again, so this also tells a restored state from the one that made the file.
	if event, err := x.ledger.BlockEvent(ctx, x.id, file.Summary.Seq); err != nil || event != file.Summary.Event || nameOf(file) != name {
		return nil, errors.Join(errors.New("the index file is of another flow"), err)
	}
	return file, nil
}

// share returns a flow that has nothing in memory. It has all of f's blocks, unless
// another process had already filed some of them: then it is what that one filed,
// and must be caught up. After an error it is f.
func (x indexFolder) share(ctx context.Context, f *flow.Flow) (*flow.Flow, error) {
	dir := x.ledger.IndexFolder(x.id)
	if err := x.ledger.MakeIndexFolder(x.id); err != nil {
		return f, err
	}
	lock := flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o600))
	waiting, cancel := context.WithTimeout(ctx, shareWait)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 10*time.Millisecond); err != nil {
		return f, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()
	if filed := x.longest(ctx, f); filed != f {
		return filed, nil
	}
	file, err := x.write(ctx, dir, f)
	if err != nil {
		return f, err
	}
	chain := append(slices.DeleteFunc(f.Files(), func(old *flow.File) bool { return old.After >= file.After }), file)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); name != lockName && !slices.ContainsFunc(chain, func(file *flow.File) bool { return nameOf(file) == name }) {
			_ = os.Remove(filepath.Join(dir, name)) // Windows refuses while it is mapped, and the next round tries again
		}
	}
	return flow.FromFiles(x.keys, chain), nil
}

// write does not wait for the disk: a file that a power cut spoils fails its checksum.
func (x indexFolder) write(ctx context.Context, dir string, f *flow.Flow) (*flow.File, error) {
	temp, err := os.CreateTemp(dir, "new-*")
	if err != nil {
		return nil, err
	}
	after, err := f.WriteFile(temp)
	runtime.KeepAlive(f) // its files stay mapped until here
	name := fmt.Sprintf(fileName, after, f.Seq)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), filepath.Join(dir, name))
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(temp.Name()))
	}
	return x.open(ctx, name)
}
