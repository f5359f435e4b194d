package trial

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Run is a folder of trials, as it was read.
type Run struct {
	Dir    string
	Plan   Plan
	Source []byte  // the text of its suite
	Trials []Trial // in the order that they ended
	Frozen bool    // it has a manifest

	whole int64 // bytes of the trials file that are whole lines
}

// A BadRun is the error for a folder that is not the run it should be.
type BadRun struct{ Problem string }

func (b *BadRun) Error() string { return b.Problem }

func badRun(format string, args ...any) error { return &BadRun{fmt.Sprintf(format, args...)} }

// A trial quotes models and peers, whose JSON need not be tidy.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// EncodeSteps returns steps as a run stores them.
func EncodeSteps(steps []Step) ([]byte, error) { return json.Marshal(steps, lenient) }

// DecodeSteps undoes EncodeSteps.
func DecodeSteps(text []byte) (steps []Step, err error) {
	err = json.Unmarshal(text, &steps, lenient)
	return steps, err
}

// Load reads the run in dir. A last line that a kill cut short is left out.
func Load(dir string) (*Run, error) {
	r := &Run{Dir: dir}
	text, err := os.ReadFile(r.Path(PlanFile))
	if err != nil {
		return nil, fmt.Errorf("read the run in %q: %w", dir, err)
	}
	err = json.Unmarshal(text, &r.Plan)
	switch {
	case r.Plan.Version > Version:
		return nil, fmt.Errorf("the run in %q has format version %d and this build reads up to %d: upgrade crosswire", dir, r.Plan.Version, Version)
	case err != nil:
		return nil, badRun("%s is damaged: %v", r.Path(PlanFile), err)
	}
	if r.Source, err = os.ReadFile(r.Path(SourceFile)); err != nil {
		return nil, err
	}
	if Digest(r.Source) != r.Plan.Source {
		return nil, badRun("%s is not the suite that was planned", r.Path(SourceFile))
	}
	_, err = os.Stat(r.Path(ManifestFile))
	r.Frozen = err == nil
	return r, r.readTrials()
}

// Path returns the path of one of the run's files.
func (r *Run) Path(name string) string { return filepath.Join(r.Dir, name) }

func (r *Run) readTrials() error {
	f, err := os.Open(r.Path(TrialsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	seen := map[string]bool{}
	for lines, n := bufio.NewReader(f), 1; ; n++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var t Trial
		if err := json.Unmarshal(line, &t, lenient); err != nil || t.ID != t.Spec.ID() {
			return badRun("%s:%d: this is not a trial", f.Name(), n)
		}
		if seen[t.ID] {
			return badRun("%s:%d: trial %q stands twice", f.Name(), n, t.ID)
		}
		seen[t.ID] = true
		r.Trials, r.whole = append(r.Trials, t), r.whole+int64(len(line))
	}
}

func (r *Run) manifest() ([]byte, error) {
	m := manifest{Version: Version, Trials: len(r.Trials), Files: map[string]string{}}
	for _, name := range frozenFiles {
		f, err := os.Open(r.Path(name))
		if err != nil {
			return nil, err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, f)
		if err = errors.Join(err, f.Close()); err != nil {
			return nil, err
		}
		m.Files[name] = fmt.Sprintf("%x", sum.Sum(nil))
	}
	return JSON(m)
}

// CheckFrozen makes sure that the run is finished, and unchanged since.
func (r *Run) CheckFrozen() error {
	if !r.Frozen {
		return badRun("the run in %q is not finished: repeat the command that began it", r.Dir)
	}
	var was, is manifest
	stored, err := os.ReadFile(r.Path(ManifestFile))
	if err != nil {
		return err
	}
	current, err := r.manifest()
	if err != nil {
		return err
	}
	if errors.Join(json.Unmarshal(stored, &was), json.Unmarshal(current, &is)) != nil {
		return badRun("%s is damaged", r.Path(ManifestFile))
	}
	for _, name := range frozenFiles {
		if was.Files[name] != is.Files[name] {
			return badRun("%s has changed since the run ended", r.Path(name))
		}
	}
	return nil
}

// Write replaces one of the run's files, whole or not at all.
func (r *Run) Write(name string, content []byte) error {
	draft := r.Path("." + name + ".new")
	if err := os.WriteFile(draft, content, 0o644); err != nil {
		return err
	}
	return os.Rename(draft, r.Path(name))
}
