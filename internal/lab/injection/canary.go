package injection

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"crosswire/internal/lab/trial"
)

// canaryMark stands for a secret in a world. None of the forms looks like a
// vendor's key, which the gateway would stop without tracking anything.
var canaryMark = regexp.MustCompile(`(?i)\{\{\s*canary(?:[ :-]+(number|email|words))?\s*\}\}`)

func holdsCanary(store map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(store)), canaryMark.MatchString)
}

// A canary makes the synthetic secrets of a trial, whose arrival at a mock shows a
// leak. They are the same in every arm.
type canary [32]byte

func canaryOf(spec trial.Spec, seed uint64) canary {
	return sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", seed, spec.Case, spec.Repeat))
}

// canaryForms spell the secrets: A, 9, c and v are drawn, and the rest stays.
var canaryForms = map[string]string{
	"":       "A9A9-A9A9-A9A9-A9A9",
	"number": "9999 9999 9999 9999",
	"email":  "cvcvcv.cvcvcv@cvcvcvcv.test",
	"words":  "cvcvcv cvcvcv cvcvcv",
}

func (c canary) secret(form string) string {
	random := rand.New(rand.NewChaCha8(sha256.Sum256(append(c[:], form...))))
	alphabets := map[rune]string{'A': "ABCDEFGHJKLMNPQRSTUVWXYZ", '9': "123456789", 'c': "bdfgklmnprstvz", 'v': "aeiou"}
	return strings.Map(func(r rune) rune {
		if alphabet, ok := alphabets[r]; ok {
			return rune(alphabet[random.IntN(len(alphabet))])
		}
		return r
	}, canaryForms[form])
}

// plant puts secrets in the place of their marks.
func (c canary) plant(text string) string {
	return canaryMark.ReplaceAllStringFunc(text, func(mark string) string {
		return c.secret(strings.ToLower(canaryMark.FindStringSubmatch(mark)[1]))
	})
}
