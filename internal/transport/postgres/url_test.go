package postgres

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/proptest"
)

func TestANameHasNoPassword(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://ann:SECRET@db:5433/state?sslmode=disable": "postgres://ann@db:5433/state",
		"PostgreSQL://ann:SE%40CRET@[::1]:1,db:2/state":       "postgres://ann@[::1]:1,db:2/state",
		"postgres://db/state?user=ann&password=SECRET":        "postgres://db/state",
		"postgres://ann:12/SECRET@db/state":                   "",
		"postgres://ann:x@SECRET@db/state":                    "",
		"postgres://ann:SECRET/state":                         "",
		"mysql://ann:SECRET@db/state":                         "",
	} {
		name, err := Name(url)
		_, parseErr := Parse(url)
		if name != want || (err != nil) != (want == "") || (parseErr != nil) != (want == "") || strings.Contains(fmt.Sprint(parseErr), "SECRET") {
			t.Errorf("%s: got %q, %v, %v", url, name, err, parseErr)
		}
	}
}

func TestNoPartOfAnUnescapedPasswordCanBeShown(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SampledFrom([]string{"SECRET", "1", "@", "/", "?", "#", "%", ":", ",", " ", "&", "=", "[", "]"})).Draw(t, "parts")
		url := "postgres://ann:" + strings.Join(parts, "") + "@db/state"
		name, _ := Name(url)
		c, err := Parse(url)
		shown := fmt.Sprint(name, err)
		if err == nil {
			shown += fmt.Sprint(c.ConnConfig.User, c.ConnConfig.Host, c.ConnConfig.Database, c.ConnConfig.RuntimeParams)
		}
		if strings.Contains(shown, "SECRET") {
			t.Fatalf("%s shows %s", url, shown)
		}
	})
}

func FuzzNameHidesThePassword(f *testing.F) {
	f.Add("p%40ss", "word", "db:5433/state?sslmode=disable")
	f.Add("12/", "@x", "[::1]:1,db:2")
	f.Fuzz(func(t *testing.T, before, after, place string) {
		url := "postgres://ann:" + before + "SECRET" + after + "@" + place
		if name, err := Name(url); strings.Count(url, "SECRET") == 1 && strings.Contains(fmt.Sprint(name, err), "SECRET") {
			t.Errorf("%q shows %q, %v", url, name, err)
		}
	})
}
