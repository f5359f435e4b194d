package remote

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"crosswire/internal/detect/personal"
)

// Presidio is the REST service of Microsoft's Presidio analyzer.
type Presidio struct {
	URL      string // below which /analyze is found
	Language string
}

// presidioThreshold is the score of a phone number with no word of context.
const presidioThreshold = 0.4

// presidioTypes lists the entities whose names differ from ours.
var presidioTypes = map[personal.Type]personal.Type{"PERSON": personal.Name, "CREDIT_CARD": personal.Card, "US_SSN": personal.SSN}

// Detect implements personal.Detector.
func (p *Presidio) Detect(ctx context.Context, text []byte, types []personal.Type) ([]personal.Finding, error) {
	address := strings.TrimSuffix(strings.TrimRight(p.URL, "/"), "/analyze") + "/analyze"
	return inPieces("Presidio", text, func(piece string) (found []personal.Finding, _ error) {
		var answer *[]struct {
			Type  personal.Type `json:"entity_type"`
			Start int           `json:"start"`
			End   int           `json:"end"`
		}
		request := map[string]any{"text": piece, "language": p.Language, "score_threshold": presidioThreshold}
		if err := post(ctx, address, http.Header{}, request, &answer); err != nil {
			return nil, err
		}
		if answer == nil {
			return nil, errMalformed
		}
		var offsets []int // of each code point, which is what Python counts
		for i := range piece {
			offsets = append(offsets, i)
		}
		offsets = append(offsets, len(piece))
		for _, f := range *answer {
			if f.Type == "" || uint(f.Start) >= uint(len(offsets)) || uint(f.End) >= uint(len(offsets)) {
				return nil, errMalformed
			}
			if t, renamed := presidioTypes[f.Type]; renamed {
				f.Type = t
			}
			if slices.Contains(types, f.Type) {
				found = append(found, personal.Finding{Type: f.Type, Start: offsets[f.Start], End: offsets[f.End]})
			}
		}
		return found, nil
	})
}
