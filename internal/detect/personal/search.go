package personal

import (
	"context"
	"slices"

	"crosswire/internal/detect/extract"
)

// A Search says what to look for. It runs Find, and each remote detector besides.
type Search struct {
	Types  []Type
	Remote []Detector
}

// Text returns the personal data in text, in order and without overlaps.
func (s Search) Text(ctx context.Context, text []byte) ([]Finding, error) {
	found, err := s.Ask(ctx, text)
	return Merge(slices.Concat(Find(text, s.Types...), inBlobs(new(extract.Reader), text, s.Types), found)), err
}

// Ask returns what the remote detectors alone find in text.
func (s Search) Ask(ctx context.Context, text []byte) (found []Finding, _ error) {
	types := s.Types
	if len(types) == 0 {
		types = Types()
	}
	for _, d := range s.Remote {
		more, err := d.Detect(ctx, text, types)
		if err != nil {
			return nil, err
		}
		found = append(found, only(more, types)...)
	}
	return Merge(found), nil
}
