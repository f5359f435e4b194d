package sql

import "testing"

func TestNamesOfPlacesAreNotMasked(t *testing.T) {
	for table, want := range map[string]bool{"country": false, "public.Cities": false, "us_states": false, "staff": true, "city_staff": true, "estate": true} {
		if _, got := personalType(table, "name", []string{"Georgia", "Jordan", "Chad"}); got != want {
			t.Errorf("%s.name: masked is %v", table, got)
		}
	}
}
