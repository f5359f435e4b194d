package trial

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version is the format of a run's folder.
const Version = 1

// The files of a run.
const (
	PlanFile     = "plan.json"
	SourceFile   = "suite.yaml"
	TrialsFile   = "trials.jsonl"
	ManifestFile = "manifest.json"
	SummaryFile  = "summary.json"
	ReportFile   = "report.html"
)

// A Plan is all that decides which trials a run has and how they go. It is
// frozen before the first, and a run resumes only under the same plan.
type Plan struct {
	Version int    `json:"version"`
	Kind    string `json:"kind"`  // which experiment reads the suite's text
	Suite   string `json:"suite"` // its name
	Source  string `json:"source_sha256"`
	Seed    uint64 `json:"seed"`
	// Settings holds whatever else must not change, by name. It holds no secret.
	Settings map[string]string `json:"settings"`
	Specs    []Spec            `json:"trials"`
}

// Digest returns the SHA-256 of content, in hex.
func Digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// JSON returns v indented, with the same bytes for the same value.
func JSON(v any) ([]byte, error) {
	text, err := json.Marshal(v, jsontext.WithIndent("  "), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return append(text, '\n'), err
}

// Digest returns the SHA-256 of the plan's JSON, in hex.
func (p *Plan) Digest() (string, error) {
	text, err := JSON(p)
	return Digest(text), err
}

// difference names the first thing in which two plans differ, or returns "".
func (p *Plan) difference(other *Plan) string {
	switch {
	case p.Kind != other.Kind || p.Suite != other.Suite || p.Source != other.Source:
		return "the suite"
	case p.Seed != other.Seed:
		return "the seed"
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(p.Settings)), slices.Sorted(maps.Keys(other.Settings))) {
		if p.Settings[name] != other.Settings[name] {
			return "the setting " + name
		}
	}
	if !slices.EqualFunc(p.Specs, other.Specs, func(a, b Spec) bool { return a.ID() == b.ID() }) {
		return "the list of trials (models, agents, arms, cases or repeats)"
	}
	return ""
}

// A manifest freezes a finished run before it is analysed.
type manifest struct {
	Version int               `json:"version"`
	Trials  int               `json:"trials"`
	Files   map[string]string `json:"sha256"`
}

var frozenFiles = []string{PlanFile, SourceFile, TrialsFile}
