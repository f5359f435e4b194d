package remote

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

const maxReason = 500 // characters

var (
	alphanumeric = regexp.MustCompile(`[\pL\pN]+`)
	shortWord    = regexp.MustCompile(`^[a-z]{1,3}$`)
	escape       = regexp.MustCompile(`\\|%[[:xdigit:]]{2}`)
	// rpcCode matches the names in google.rpc.Code.
	rpcCode = regexp.MustCompile(`^(CANCELLED|UNKNOWN|INVALID_ARGUMENT|DEADLINE_EXCEEDED|NOT_FOUND|ALREADY_EXISTS|PERMISSION_DENIED|` +
		`UNAUTHENTICATED|RESOURCE_EXHAUSTED|FAILED_PRECONDITION|ABORTED|OUT_OF_RANGE|UNIMPLEMENTED|INTERNAL|UNAVAILABLE|DATA_LOSS)$`)
)

// googleReason returns the status and message of one of Google's errors (AIP-193), to be
// added to an error's text. It returns "" for any other body.
func googleReason(body []byte, private ...string) string {
	var answer struct {
		Error struct {
			Status  string `json:"status"`
			Message string `json:"message"`
		} `json:"error"`
	}
	if json.Unmarshal(body, &answer) != nil {
		return ""
	}
	reason := quoted(answer.Error.Message, private...)
	if rpcCode.MatchString(answer.Error.Status) {
		return ", " + answer.Error.Status + reason
	}
	return reason
}

// quoted returns a service's message in quotes after a colon, or "" if there is none.
// The service may repeat what it was sent, so a word becomes "…" if a part of it is
// also in a private text, or if it is escaped. Only words such as "is" are spared.
func quoted(message string, private ...string) string {
	sent := strings.ToLower(strings.Join(private, " "))
	wasSent := func(part string) bool {
		return !shortWord.MatchString(part) && strings.Contains(sent, strings.ToLower(part))
	}
	words := strings.Fields(fmt.Sprintf("%.*s", maxReason, message))
	if len(words) == 0 {
		return ""
	}
	for i, word := range words {
		if escape.MatchString(word) || slices.ContainsFunc(alphanumeric.FindAllString(word, -1), wasSent) {
			words[i] = "…"
		}
	}
	return fmt.Sprintf(": %q", strings.Join(slices.Compact(words), " "))
}
