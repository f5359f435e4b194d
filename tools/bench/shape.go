//go:build linux

package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A shape is a JSON value of any size that is awkward to inspect: a start, very many
// small units, and an end.
type shape struct {
	name, start, end string
	unit             func(n int) string
}

func (s shape) json(size int) string {
	var text strings.Builder
	text.Grow(size + kb)
	text.WriteString(s.start)
	for n := 0; text.Len() < size; n++ {
		text.WriteString(s.unit(n))
	}
	return text.String() + s.end
}

func shapes() []shape {
	r := rand.New(rand.NewPCG(3, 4))
	same := func(unit string) func(int) string { return func(int) string { return unit } }
	digit := func(int) string { return strconv.Itoa(r.IntN(10)) + "," }
	letter := func() string { return string(rune('a' + r.IntN(26))) }
	id := func(n int) string { return strconv.FormatInt(int64(n), 36) }
	array := func(name string, unit func(int) string) shape { return shape{name, "[", "0]", unit} }
	text := func(name string, unit func(int) string) shape { return shape{name, `"`, `"`, unit} }
	encoded := func(int) string {
		return base64.StdEncoding.EncodeToString([]byte((sentence(3, latin)(r) + strings.Repeat(" ", 48))[:48]))
	}
	return []shape{
		array("numbers", digit),
		array("arrays", same("[],")),
		array("objects", same(`{"a":1},`)),
		array("letters", func(int) string { return `"` + letter() + `",` }),
		{"keys", "{", `"":0}`, func(n int) string { return `"` + id(n) + `":0,` }},
		{"long-key", `{"` + strings.Repeat("k-", 64*kb) + `":[`, "0]}", same(`"a.b",`)},
		{"deep-numbers", strings.Repeat("[", 200), "0" + strings.Repeat("]", 200), digit},
		array("deep", same(strings.Repeat("[", 100)+"1"+strings.Repeat("]", 100)+",")),
		array("escapes", same(`"\n",`)),
		array("invisible", same("\"\u200b\",")),
		array("addresses", func(n int) string { return `"` + id(n) + `@b.com",` }),
		array("credentials", func(n int) string { return fmt.Sprintf(`"postgres://u:Xq7%dzR@h",`, n) }),
		array("ids", func(int) string { return strconv.Itoa(1e8+r.IntN(9e8)) + "," }),
		array("documents", same(`"[1]",`)),
		{"document", `"[`, `0]"`, digit},
		text("words", func(int) string { return letter() + " " }),
		text("names", func(int) string { return "Q" + letter() + letter() + "x " }),
		text("emails", func(n int) string { return id(n) + "@b.com " }),
		text("digits", func(int) string { return strconv.Itoa(r.IntN(1e9)) }),
		text("base64", encoded),
		{"percent", `"%25252541 `, `"`, func(int) string { return letter() + " " }},
		text("table", func(int) string { return digit(0) + digit(0) + digit(0) + letter() + `\n` }),
		text("row", digit),
	}
}

// toolList is the shape of a server's tools.
func toolList() shape {
	return shape{"tools", "[", `{"name":"act","description":"` + endMark + `","inputSchema":{"type":"object"}}]`,
		func(n int) string { return fmt.Sprintf(`{"name":"t%d","inputSchema":{"type":"object"}},`, n) }}
}
