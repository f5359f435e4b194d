package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"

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

var locationName = regexp.MustCompile(`^[a-z0-9-]+$`)

// IsLocation reports whether name has the form of a Google Cloud location. A DLP's
// Location must have it, since it becomes part of a host name.
func IsLocation(name string) bool { return locationName.MatchString(name) }

// endpoint is regional if a location is set, which keeps the text there in transit too.
func (d *DLP) endpoint() string {
	if d.Location == "global" {
		return "https://dlp.googleapis.com"
	}
	return "https://dlp." + d.Location + ".rep.googleapis.com"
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
		switch err := d.post(ctx, d.endpoint(), path, d.Project, piece, request, &answer); {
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
