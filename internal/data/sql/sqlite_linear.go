package sql

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
)

// maxPattern bounds LIKE and GLOB, whose time is that of text times pattern.
const maxPattern = 1000

// addLinearFunctions replaces the built-in functions whose time is the product
// of their arguments' lengths. SQLite checks the deadline only between calls,
// and one call on two large values would run for hours.
func addLinearFunctions(conn *sqlite3.Conn) error {
	add := func(name string, count int, f sqlite3.ScalarFunction) error {
		return conn.CreateFunction(name, count, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, func(ctx sqlite3.Context, args ...sqlite3.Value) {
			if args[0].Type() != sqlite3.NULL && args[1].Type() != sqlite3.NULL {
				f(ctx, args...)
			}
		})
	}
	return errors.Join(
		add("instr", 2, instr), add("replace", 3, replace),
		add("trim", 2, trimWith(bytes.TrimFunc)), add("ltrim", 2, trimWith(bytes.TrimLeftFunc)), add("rtrim", 2, trimWith(bytes.TrimRightFunc)),
	)
}

func instr(ctx sqlite3.Context, args ...sqlite3.Value) {
	blobs := args[0].Type() == sqlite3.BLOB && args[1].Type() == sqlite3.BLOB
	needle := []byte(args[1].Text())
	text := args[0].RawText()
	at := bytes.Index(text, needle)
	if at > 0 && !blobs {
		at = utf8.RuneCount(text[:at])
	}
	ctx.ResultInt(at + 1)
}

func replace(ctx sqlite3.Context, args ...sqlite3.Value) {
	text, from := []byte(args[0].Text()), []byte(args[1].Text())
	if len(from) == 0 {
		ctx.ResultText(string(text))
		return
	}
	if args[2].Type() == sqlite3.NULL {
		return
	}
	to := args[2].RawText()
	if len(text)+bytes.Count(text, from)*(len(to)-len(from)) > maxValue {
		ctx.ResultError(sqlite3.TOOBIG)
		return
	}
	ctx.ResultText(string(bytes.ReplaceAll(text, from, to)))
}

func trimWith(trim func([]byte, func(rune) bool) []byte) sqlite3.ScalarFunction {
	return func(ctx sqlite3.Context, args ...sqlite3.Value) {
		set := map[rune]bool{}
		for _, r := range args[1].Text() {
			set[r] = true
		}
		ctx.ResultText(string(trim(args[0].RawText(), func(r rune) bool { return set[r] })))
	}
}
