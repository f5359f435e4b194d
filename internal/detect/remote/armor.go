package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"crosswire/internal/detect/screen"
)

// ModelArmor is the SanitizeUserPrompt method of google.cloud.modelarmor.v1.
type ModelArmor struct {
	Google
	Template string
}

// ArmorFamily is the family of a text that Model Armor's template refuses.
const ArmorFamily screen.Family = "model-armor"

var templateName = regexp.MustCompile(`^projects/([\w.:-]+)/locations/([a-z0-9-]+)/templates/[\w-]+$`)

// IsTemplate reports whether name is a template's full resource name.
func IsTemplate(name string) bool { return templateName.MatchString(name) }

// Screen implements screen.Screener. The service gives no span, so a finding covers the text.
func (m *ModelArmor) Screen(ctx context.Context, text []byte) (screen.Verdict, error) {
	if len(text) == 0 {
		return screen.VerdictOn(nil), nil
	}
	matched, err := m.matches(ctx, validUTF8(text))
	switch {
	case err != nil:
		return screen.Verdict{}, fmt.Errorf("ask Model Armor: %w", err)
	case matched:
		return screen.VerdictOn([]screen.Finding{{Family: ArmorFamily, End: len(text)}}), nil
	}
	return screen.VerdictOn(nil), nil
}

func (m *ModelArmor) matches(ctx context.Context, text string) (bool, error) {
	name := templateName.FindStringSubmatch(m.Template)
	if name == nil {
		return false, errors.New("the template's name is not valid")
	}
	var answer struct {
		Result struct {
			Match      string         `json:"filterMatchState"`
			Invocation string         `json:"invocationResult"`
			Filters    map[string]any `json:"filterResults"`
			Metadata   struct {
				Error string `json:"errorMessage"`
			} `json:"sanitizationMetadata"`
		} `json:"sanitizationResult"`
	}
	request := map[string]any{"userPromptData": map[string]string{"text": text}}
	endpoint := "https://modelarmor." + name[2] + ".rep.googleapis.com"
	switch err := m.post(ctx, endpoint, "/v1/"+m.Template+":sanitizeUserPrompt", name[1], text, request, &answer); {
	case err != nil:
		return false, err
	case answer.Result.Match == "MATCH_FOUND":
		return true, nil
	}
	result := answer.Result
	skipped, why := notRun(result.Filters)
	switch {
	case skipped || result.Invocation == "PARTIAL" || result.Invocation == "FAILURE":
		return false, errors.New("some of its filters were skipped or failed" + quoted(why+result.Metadata.Error, text, m.lastToken()))
	case result.Match != "NO_MATCH_FOUND" || result.Invocation != "SUCCESS":
		return false, errMalformed
	}
	return false, nil
}

// notRun reports whether a filter did not run, with the messages of those that did not.
// The invocation may count as a success even so. Each kind of filter nests its result
// in its own way, so every object is looked at.
func notRun(result map[string]any) (skipped bool, why string) {
	if state, ok := result["executionState"]; ok && state != "EXECUTION_SUCCESS" {
		items, _ := result["messageItems"].([]any)
		for _, item := range items {
			fields, _ := item.(map[string]any)
			message, _ := fields["message"].(string)
			why += message + " "
		}
		return true, why
	}
	for _, key := range slices.Sorted(maps.Keys(result)) {
		inner, _ := result[key].(map[string]any)
		innerSkipped, innerWhy := notRun(inner)
		skipped, why = skipped || innerSkipped, why+innerWhy
	}
	return skipped, why
}
