package source

import (
	"bytes"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
)

var sources = map[string]string{
	"a.go":              "package a\n\n// Sum adds.\nfunc Sum(a, b int) int {\n\treturn a + b\n}\n",
	"a.py":              "\"\"\"Sums.\n\nIt adds the numbers that it is given.\n\"\"\"\nimport os\n\ndef add(a, b):\n    return a + b\n",
	"a.rb":              "require 'json'\n\nclass Sum\n  def add(a, b)\n    a + b\n  end\nend\n",
	"a.c":               "#include <stdio.h>\n\nint main(void)\n{\n\tputs(\"hi\");\n\treturn 0;\n}\n",
	"a.css":             "body {\n  margin: 0;\n  color: red;\n}\n",
	"a.sh":              "#!/bin/sh\nset -e\nfor f in *; do\n  echo \"$f\"\ndone\n",
	"a.sql":             "CREATE TABLE users (\n  id serial,\n  name text\n);\nCREATE INDEX by_name ON users (name);\nALTER TABLE users ADD age int;\n",
	"a.diff":            "diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -1,3 +1,3 @@\n func f() {\n-\tg(1)\n+\tg(2)\n }\n",
	"Dockerfile":        "FROM debian\nRUN make\nCOPY . /app\nCMD [\"app\"]\n",
	"package-lock.json": "{\n  \"name\": \"a\",\n  \"lockfileVersion\": 3\n}\n",
	"README.md":         "# sum\n\nIt adds.\n\n## Installation\n\n```sh\nnpm install sum\n```\n\n## License\n\nMIT\n",
	"CHANGELOG.md":      "# Changelog\n\n## [1.2.0] - 2024-03-01\n\n- Adds faster.\n\n## 1.1.0\n\n- Adds.\n",
}

var others = map[string]string{
	"customers.csv": "name,email\nJane Roe,jane@example.com\nTom Baker,tom@example.com\n",
	"customers.txt": "Roe;Jane;Leeds;\nBaker;Tom;York;\nQuintero;Marisol;Hull;\n",
	"list.txt":      "Jane Roe (Leeds);\nTom Baker (York);\nMarisol Quintero (Hull);\n",
	"notes.md":      "# Weekly meeting\n\n## Attendees\n\nJane, Tom\n\n## Testing\n\n```\nmake test\n```\n\n## Features\n\nWe drop two.\n",
	"outage.md":     "Acme lost its orders.\n\n```\nif late {\n\tdrop(order)\n\tlog(order)\n}\n```\n",
	"todo.txt":      "go to Leeds\nuse the new rate\nlet Tom go\nreturn Jane's call\n",
	"contract.md":   "# Agreement\n\n## 1.1.1 Parties\n\nThe Supplier shall:\n(a) deliver the goods;\n(b) insure them;\n(c) pay duties;\n\n## 1.1.2 Term\n\nOne year.\n",
	"mail.txt":      "From: jane@example.com\nSubject: crash\n\nfunc f() {\n\tg(1)\n\th(2)\n}\n",
	".env":          "# keys\nexport DB_HOST=db.internal\nexport DB_USER=payroll\nexport DB_PASSWORD=q7Lm2Vx9\n",
	"people.json":   "[\n  {\n    \"name\": \"Jane Roe\",\n    \"home\": {\n      \"city\": \"Leeds\"\n    }\n  }\n]\n",
	"people.yaml":   "# people\n- name: Jane Roe\n  city: Leeds\n- name: Tom Baker\n  city: York\n",
	"dump.sql":      "CREATE TABLE a (\n  name text\n);\nINSERT INTO a VALUES ('Jane Roe');\nINSERT INTO a VALUES ('Tom Baker');\n",
	"marked.go":     "// CONFIDENTIAL\n" + sources["a.go"],
	"README":        "# Plan\n\n**Confidential**\n\nWe buy them in May.\n",
	"reviewed.go":   "Jane thinks that this file should go.\nTom says that the customer still needs it.\n",
	"wrapped.go":    "{\n  \"name\": \"a.go\",\n  \"author\": \"Jane Roe\"\n}\n",
}

func TestSourceIsKnownWithOrWithoutItsPath(t *testing.T) {
	for want, files := range map[bool]map[string]string{true: sources, false: others} {
		for path, text := range files {
			for _, form := range []string{text, "    1\t" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    2\t")} {
				if with, without := Is([]byte(form), path), Is([]byte(form), ""); with != want || without != want {
					t.Errorf("%s is source: %t by its path and %t without, want %t:\n%s", path, with, without, want, form)
				}
			}
		}
	}
}

func TestPathIn(t *testing.T) {
	for asked, want := range map[string]string{
		`{"path":"a/b.go","head":3}`:             "a/b.go",
		`{"uri":"file:///a/b.go#L3"}`:            "file:///a/b.go",
		`{"paths":["b.go"]}`:                     "b.go",
		`{"command":"sed -n '1,40p' b.go"}`:      "b.go",
		`{"paths":["b.go","customers.csv"]}`:     "",
		`{"command":"cat b.go people.csv"}`:      "",
		`{"command":"python report.py"}`:         "",
		`{"url":"https://customers.example.rs"}`: "",
	} {
		if got := PathIn(jsondoc.MustParse([]byte(asked))); got != want {
			t.Errorf("PathIn(%s) = %q, want %q", asked, got, want)
		}
	}
}

func FuzzFilesCoverTheText(f *testing.F) {
	for path, text := range sources {
		f.Add([]byte("==> "+path+" <==\n"+text+"\nb.txt:\nc.go:1:x"), path)
	}
	f.Fuzz(func(t *testing.T, text []byte, path string) {
		var joined []byte
		for file, name := range Files(text, path) {
			joined = append(joined, file...)
			Is(file, name)
			IsExcerpt(file)
		}
		if !bytes.Equal(joined, text) {
			t.Errorf("the files give %q", joined)
		}
	})
}
