package bridge

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/contract"
	"crosswire/internal/wire/bridge/semantics"
)

// A sieve takes out of one message what a contract does not keep, and notes the
// features that the message used. It changes nothing that it is given.
type sieve struct {
	contract *contract.Contract
	used     []semantics.Feature
}

func (s *sieve) keeps(f semantics.Feature) bool { return slices.Contains(s.contract.Keeps, f) }

// drops notes a use of f, and reports whether it is lost.
func (s *sieve) drops(f semantics.Feature) bool {
	if !slices.Contains(s.used, f) {
		s.used = append(s.used, f)
	}
	return !s.keeps(f)
}

func (s *sieve) losses(more ...semantics.Feature) []message.Loss {
	return s.contract.FeatureLoss(Join(s.used, more...)...)
}

func (s *sieve) metadata(m jsontext.Value) jsontext.Value {
	if m != nil && s.drops(semantics.Metadata) {
		return nil
	}
	return m
}

// parts turns each part that cannot be carried into text.
func (s *sieve) parts(parts []Part) []Part {
	parts = slices.Clone(parts)
	for i, p := range parts {
		switch {
		case p.Kind == Data && s.drops(semantics.StructuredData):
			parts[i] = Part{Text: string(p.Data), Name: p.Name, MediaType: "application/json"}
		case p.Kind == Link && s.drops(semantics.FileLinks):
			parts[i] = Part{Text: p.URL}
		case p.Kind == Bytes && s.drops(semantics.FileBytes):
			parts[i] = Part{Text: fmt.Sprintf("[Crosswire left out a file of %d bytes, which this bridge cannot carry]", len(p.Bytes))}
		}
		parts[i].Metadata = s.metadata(p.Metadata)
	}
	return parts
}

// flatID names the one artifact of a bridge that does not keep artifacts apart.
const flatID = "result"

func (s *sieve) artifacts(given []Artifact) []Artifact {
	all := slices.Clone(given)
	for i, a := range all {
		all[i].Parts, all[i].Metadata = s.parts(a.Parts), s.metadata(a.Metadata)
		if i > 0 || a.Name != "" || a.Description != "" || a.Metadata != nil {
			s.drops(semantics.Artifacts)
		}
	}
	if len(all) == 0 || s.keeps(semantics.Artifacts) {
		return all
	}
	flat := Artifact{ID: flatID}
	for _, a := range all {
		flat.Parts = append(flat.Parts, a.Parts...)
	}
	return []Artifact{flat}
}

func (s *sieve) request(req Request) Request {
	req.Parts, req.Metadata = s.parts(req.Parts), s.metadata(req.Metadata)
	// Only a new task uses its context. A follow-up's context is implied by its task.
	if req.Context != "" && req.Task == "" {
		s.drops(semantics.Context)
	}
	return req
}

// description moves a schema that cannot be carried into its skill's text, where
// a model can still read it.
func (s *sieve) description(d Description) Description {
	d.Skills = slices.Clone(d.Skills)
	for i, skill := range d.Skills {
		if skill.Input == nil && skill.Output == nil || !s.drops(semantics.Schemas) {
			continue
		}
		if skill.Input != nil {
			d.Skills[i].About += "\n\nIts arguments, as a JSON Schema: " + string(JSON(skill.Input))
		}
		d.Skills[i].Input, d.Skills[i].Output = nil, nil
	}
	return d
}
