package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"crosswire/internal/detect/personal"
)

// DLP is the InspectContent method of google.privacy.dlp.v2.
type DLP struct {
	Google
	Project, Location string
}

// A dlpAnswer is in the JSON form of protocol buffers: a 64-bit number is a
// string, and a zero is left out.
type dlpAnswer struct {
	Result *struct {
		Findings []struct {
			InfoType struct {
				Name personal.Type `json:"name"`
			} `json:"infoType"`
			Location struct {
				Bytes struct {
					Start int `json:"start,string"`
					End   int `json:"end,string"`
				} `json:"byteRange"`
			} `json:"location"`
		} `json:"findings"`
		Truncated bool `json:"findingsTruncated"`
	} `json:"result"`
}

// Detect implements personal.Detector.
func (d *DLP) Detect(ctx context.Context, text []byte, types []personal.Type) ([]personal.Finding, error) {
	path := fmt.Sprintf("/v2/projects/%s/locations/%s/content:inspect", url.PathEscape(d.Project), url.PathEscape(d.Location))
	infoTypes := make([]map[string]personal.Type, len(types))
	for i, t := range types {
		infoTypes[i] = map[string]personal.Type{"name": t}
	}
	return inPieces("Cloud DLP", text, func(piece string) (found []personal.Finding, _ error) {
		var answer dlpAnswer
		request := map[string]any{"item": map[string]string{"value": piece}, "inspectConfig": map[string]any{"infoTypes": infoTypes}}
		switch err := d.post(ctx, "https://dlp.googleapis.com", path, d.Project, request, &answer); {
		case err != nil:
			return nil, err
		case answer.Result == nil:
			return nil, errMalformed
		case answer.Result.Truncated:
			return nil, errors.New("it listed only some of its findings")
		}
		for _, f := range answer.Result.Findings {
			if f.InfoType.Name == "" {
				return nil, errMalformed
			}
			found = append(found, personal.Finding{Type: f.InfoType.Name, Start: f.Location.Bytes.Start, End: f.Location.Bytes.End})
		}
		return found, nil
	})
}
