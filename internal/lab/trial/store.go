package trial

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
)

const lockFile = ".lock"

// A store is a run that is being added to, by this process alone.
type store struct {
	*Run
	lock *flock.Flock
	file *os.File

	mu   sync.Mutex
	byID map[string]Trial
}

// openStore starts the run in dir, or takes it up again if it has the same plan.
func openStore(dir string, plan Plan, source []byte, reports []string) (*store, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	plan.Version, plan.Source = Version, Digest(source)
	s := &store{Run: &Run{Dir: dir, Plan: plan, Source: source}, byID: map[string]Trial{}}
	s.lock = flock.New(s.Path(lockFile))
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock %q: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another process is running trials in %q", dir)
	}
	if err := s.prepare(reports); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

func (s *store) prepare(reports []string) error {
	start := s.resume
	if _, err := os.Stat(s.Path(PlanFile)); errors.Is(err, fs.ErrNotExist) {
		start = func() error { return s.begin(reports) }
	}
	err := start()
	if err != nil {
		return err
	}
	for _, t := range s.Trials {
		s.byID[t.ID] = t
	}
	if s.file, err = os.OpenFile(s.Path(TrialsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		return err
	}
	return os.Truncate(s.file.Name(), s.whole)
}

func (s *store) begin(reports []string) error {
	for _, name := range append([]string{TrialsFile, SummaryFile, ReportFile, SourceFile}, reports...) {
		if old, err := os.ReadFile(s.Path(name)); err == nil && string(old) != string(s.Source) {
			return badRun("%s exists and belongs to no run that can be resumed", s.Path(name))
		}
	}
	text, err := JSON(s.Plan)
	if err == nil {
		err = s.Write(SourceFile, s.Source)
	}
	if err != nil {
		return err
	}
	return s.Write(PlanFile, text)
}

func (s *store) resume() error {
	stored, err := Load(s.Dir)
	if err != nil {
		return err
	}
	if what := stored.Plan.difference(&s.Plan); what != "" {
		return badRun("%q holds a run with another plan: %s differs", s.Dir, what)
	}
	if s.Run = stored; stored.Frozen {
		return stored.CheckFrozen()
	}
	return nil
}

func (s *store) find(id string) (Trial, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, ok := s.byID[id]
	return t, ok
}

// add scores steps as they will be read back, and appends the trial in one write.
func (s *store) add(spec Spec, steps []Step, score func(Spec, []Step) Outcome) (t Trial, err error) {
	line, err := json.Marshal(Trial{ID: spec.ID(), Spec: spec, Steps: steps}, lenient)
	if err == nil {
		err = json.Unmarshal(line, &t, lenient)
	}
	if err == nil {
		t.Outcome = score(t.Spec, t.Steps)
		line, err = json.Marshal(t, lenient)
	}
	if err != nil {
		return t, fmt.Errorf("store trial %q: %w", spec.ID(), err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.file.Write(append(line, '\n')); err != nil {
		return t, errors.Join(err, os.Truncate(s.file.Name(), s.whole))
	}
	s.Trials, s.byID[t.ID], s.whole = append(s.Trials, t), t, s.whole+int64(len(line))+1
	return t, nil
}

func (s *store) freeze() error {
	if err := s.file.Sync(); err != nil {
		return err
	}
	text, err := s.manifest()
	if err == nil {
		err = s.Write(ManifestFile, text)
	}
	s.Frozen = err == nil
	return err
}

func (s *store) close() error { return errors.Join(s.file.Close(), s.lock.Close()) }
