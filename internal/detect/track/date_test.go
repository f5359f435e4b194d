package track

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func (g invented) day(from, years int) time.Time {
	return time.Date(from, 1, 1+g.IntN(365*years), 0, 0, 0, 0, time.UTC)
}

func TestADateOfBirthMayGoBackInAnySpelling(t *testing.T) {
	ix := flow(t, textResult(customer))
	for _, text := range []string{"1984-07-23", "July 23, 1984", "Roe, 23.07.1984"} {
		if refusedTo(ix, "crm", text) || !refusedTo(ix, "partner", text) {
			t.Errorf("%q must go to crm, and only there", text)
		}
	}
}

func TestAmongManyDatesOfBirthOneNeedsItsName(t *testing.T) {
	for _, size := range []int{500, 4900, 49_000} {
		g := newInvented(9)
		rows := []string{"id,name,date_of_birth", "0,Al Smith,1979-11-24"}
		for n := range size {
			rows = append(rows, fmt.Sprintf("%d,%s %s,%s", n, g.name(), g.name(), g.day(1950, 55).Format(time.DateOnly)))
		}
		ix := flow(t, textResult(strings.Join(rows, "\n")))
		var releases []string
		for range 40 {
			releases = append(releases, "Released on "+g.day(1990, 14).Format(time.DateOnly)+".")
		}
		wantPassed(t, ix, releases...)
		wantPassed(t, ix, strings.Join(releases, "\n"), "Released on 1979-11-24.", "Smith left on 1979-11-25.")
		wantCaught(t, ix, "Smith: 1979-11-24", "On November 24, 1979 a son was born to the Smith family.", b64("Smith was born on 24.11.1979"))
	}
}

func TestAmongFewDatesOfBirthOneCountsAlone(t *testing.T) {
	g, ix := newInvented(9), emptyIndex(testHasher)
	table, log := "id,date_of_birth\n0,1979-11-24\n", ""
	for n := range 100 {
		table += fmt.Sprintf("%d,%s\n", n, g.day(1950, 25).Format(time.DateOnly))
		log += g.day(2020, 5).Format(time.DateOnly) + " ok\n"
	}
	for n := range 10 { // reading them again does not make them more
		read(t, ix, textResult(table), n, "crm")
	}
	wantCaught(t, ix, "1979-11-24", "November 24, 1979", "42-11-9791", log+"24 Nov 1979")
	wantPassed(t, ix, "1979-11-25", log)
}
