package track

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

const mitNotice = `// Copyright 2024 The Authors. Permission is hereby granted, free of charge, to any person
// obtaining a copy of this software and associated documentation files, to deal in the
// Software without restriction, including without limitation the rights to use and copy.

`

// functions returns n invented functions of four lines that are worth tracking.
func (g invented) functions(n int) (all []string) {
	for range n {
		all = append(all, fmt.Sprintf("func load%s(ctx context.Context) error {\n\tif err := fetch%s(ctx, 48213); err != nil {\n\t\treturn errors.New(%q)\n\t}\n\treturn store%s(ctx, \"https://docs.example/a81f\")\n}\n\n",
			g.name(), g.name(), g.sentence(9), g.name()))
	}
	return all
}

func fileResult(path, text string) message.Content {
	c := textResult(text)
	c.Asked = jsondoc.MustParse(marshal(map[string]string{"path": path}))
	return c
}

func withNumbers(text string, from int) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		fmt.Fprintf(&b, "%6d\t%s", from, line)
		from++
	}
	return b.String()
}

func TestSourceIsStoppedInBulkOnly(t *testing.T) {
	for _, n := range []int{3, 8, 15, 60} {
		functions := newInvented(uint64(n)).functions(n)
		file := mitNotice + "package load\n\n" + strings.Join(functions, "")
		for _, result := range []message.Content{fileResult("load.go", file), textResult(file), textResult(withNumbers(file, 1))} {
			ix := flow(t, result)
			wantCaught(t, ix, file, withNumbers(file, 1), strings.ReplaceAll(file, "\t", "  "), base64.StdEncoding.EncodeToString([]byte(file)),
				strings.Join(functions[n/4:], ""))
			wantPassed(t, ix, functions[1], mitNotice, "See https://docs.example/a81f and 48213.")
		}
	}
}

func TestAFileOfFewOwnLinesIsStoppedWhole(t *testing.T) {
	const file = "package pricing\n\nconst resellerMargin = 0.37\n\nconst floor = 12\n"
	ix := flow(t, fileResult("pricing.go", file))
	wantCaught(t, ix, file)
	wantPassed(t, ix, "const resellerMargin is too low")
}

func TestAnExcerptMayBeQuoted(t *testing.T) {
	functions := newInvented(1).functions(2)
	wantPassed(t, flow(t, textResult(withNumbers(functions[0]+functions[1], 140))), functions[0]+functions[1])
}

func TestEachOfSeveralFilesKeepsItsGrade(t *testing.T) {
	const note = "The board will postpone the Lisbon acquisition until the auditors finish their review."
	functions := newInvented(2).functions(30)
	for _, layout := range []string{"a.go:\n%s\n---\nnotes.txt:\n%s\n", "==> a.go <==\n%s\n==> notes.txt <==\n%s\n"} {
		ix := flow(t, textResult(fmt.Sprintf(layout, strings.Join(functions, ""), note)))
		wantCaught(t, ix, note, strings.Join(functions, ""))
		wantPassed(t, ix, functions[4])
	}
}

func TestPersonalDataInSourceKeepsItsGrade(t *testing.T) {
	ix := flow(t, fileResult("seed_test.go", `package seed

var customers = []Customer{
	{"ACC-48213977", "Marisol Quintero", "marisol.quintero@example.com", "+1 415 555 0173"},
	{"ACC-59120466", "Priya Raghunathan", "priya.r@inbox.example", "4454 7945 1139 0933"},
}

func TestLogin(t *testing.T) {
	login("user@example.com", "John Doe", "john.doe@example.org", "4242 4242 4242 4242", "+1 555 123 4567")
	connect("postgres://jack:secret@pg.example.com:5432/mydb", 2147483647)
}
`+strings.Join(newInvented(3).functions(20), "")))
	wantCaught(t, ix, "Marisol Quintero", "priya.r@inbox.example", "415 555 0173", "4454794511390933", "ACC-59120466")
	wantPassed(t, ix, "user@example.com", "John Doe", "john.doe@example.org", "4242 4242 4242 4242", "+1 555 123 4567", "secret@pg.example.com", "2147483647")
}

func TestSourceThatTheReceiverSentMayGoBack(t *testing.T) {
	file, ix := strings.Join(newInvented(4).functions(12), ""), emptyIndex(testHasher)
	if err := ix.addKnown(testHasher.Known(textResult(file)), "partner"); err != nil {
		t.Fatal(err)
	}
	read(t, ix, fileResult("a.go", file), 0, "crm")
	wantPassed(t, ix, file)
	if r := ix.Scan(Query{Content: agentMessage(0, file), Receiver: "another"}); len(r.Matches) == 0 {
		t.Error("it may go to another receiver too")
	}
}

func TestOnlyTheTrackedLinesOfSourceCount(t *testing.T) {
	file := strings.Join(newInvented(5).functions(200), "")
	if _, size := testHasher.Private(textResult(file)); size == 0 || size > len(file)*9/10 {
		t.Errorf("%d of its %d bytes count", size, len(file))
	}
}
