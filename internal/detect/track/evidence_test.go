package track

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

// customers returns a table of n customers with six-digit ids, and its rows.
func (g invented) customers(n int) (table string, rows [][]string) {
	text, surnames := []string{"id,first_name,last_name,email,zip,balance"}, make([]string, 2000)
	for i := range surnames {
		surnames[i] = g.name()
	}
	for range n {
		first, last := g.pick("Harry", "Anna", "Priya", "Tomas", g.name()), g.pick(surnames...)
		row := []string{fmt.Sprint(100_000 + g.IntN(900_000)), first, last, fmt.Sprintf("%s.%s%d@example.com", first, last, g.IntN(100)),
			fmt.Sprint(10_000 + g.IntN(90_000)), fmt.Sprintf("%d.%02d", g.IntN(10_000), g.IntN(100))}
		text, rows = append(text, strings.Join(row, ",")), append(rows, row)
	}
	return strings.Join(text, "\n"), rows
}

func (g invented) photo(size int) string {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(g.Uint32())
	}
	return base64.StdEncoding.EncodeToString(data)
}

func (g invented) numbers(n int, format string, scale float64) string {
	var text strings.Builder
	for range n {
		fmt.Fprintf(&text, format, scale*(2*g.Float64()-1))
	}
	return text.String()
}

func TestNoiseDoesNotMatchButItsTwinDoes(t *testing.T) {
	g := newInvented(5)
	table, rows := g.customers(4900)
	ix := flow(t, textResult(table))
	for range 3 {
		for _, noise := range []string{g.numbers(1536, "%.8f,", 0.1), g.numbers(1536, "%v, ", 1), g.numbers(3000, "l%.3f ", 900), g.photo(100 << 10)} {
			wantPassed(t, ix, noise)
			wantCaught(t, ix, noise+" "+rows[7][3])
		}
	}
	var zips []string
	for _, row := range rows[:40] {
		zips = append(zips, row[4])
		wantCaught(t, ix, "Ask "+row[1]+" "+row[2]+".", row[2]+" lives in "+row[4])
	}
	wantCaught(t, ix, strings.Join(zips, " or "))
}

func TestInALargeFlowAShortValueNeedsCompany(t *testing.T) {
	g := newInvented(6)
	table, rows := g.customers(30_000)
	ix := flow(t, textResult(table), textResult("name,id\nHarry Potter,731904\nOluwaseun Raghunathan,731911\n"))
	ix.summary.People.Rows *= 30 // as 100 MB would give, without the wait
	for range 200 {
		wantPassed(t, ix, fmt.Sprintf("The build has %d lines.", 100_000+g.IntN(900_000)))
	}
	wantPassed(t, ix, "I am reading Harry Potter.", "It is "+rows[0][0]+".")
	wantCaught(t, ix, "Potter has 731904.", "Ask Oluwaseun Raghunathan.")
	for _, row := range rows[:40] {
		if distinctive([]byte(row[0])) {
			wantCaught(t, ix, fmt.Sprintf("Customer %s is %s %s.", row[0], row[1], row[2]), row[3])
		}
	}
}

func TestReadingAValueAgainDoesNotWeakenIt(t *testing.T) {
	ix := emptyIndex(testHasher)
	for n := range 3000 {
		read(t, ix, textResult(fmt.Sprintf("pay: 85847\npoll: %d\n", n%7)), n, "crm")
	}
	wantCaught(t, ix, "It is 85847.")
}

func TestWhatIsTrackedDoesNotDependOnTheKey(t *testing.T) {
	result, sizes := textResult(newInvented(7).records(300<<10)), map[int]bool{}
	for key := range byte(5) {
		prints, _ := NewHasher([32]byte{key}).Private(result)
		sizes[len(prints)] = true
	}
	if len(sizes) != 1 {
		t.Errorf("the blocks have the sizes %v", sizes)
	}
}

func TestAnImageHardlyCountsTowardsAFlowsSize(t *testing.T) {
	photo := newInvented(8).photo(300 << 10)
	if _, size := testHasher.Private(textResult(photo)); size > len(photo)/10 {
		t.Errorf("%d of its %d bytes count", size, len(photo))
	}
	wantCaught(t, flow(t, textResult(photo)), photo)
}
