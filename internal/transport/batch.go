package transport

import (
	"errors"
	"path"
	"regexp"
	"strings"
)

// isBatchFile reports whether Windows runs a program through cmd.exe. Windows
// ignores dots and spaces at the end of a file's name.
func isBatchFile(program string) bool {
	extension := strings.ToLower(path.Ext(strings.TrimRight(program, ". ")))
	return extension == ".cmd" || extension == ".bat"
}

var (
	plainBatchArgument = regexp.MustCompile(`^[A-Za-z0-9#$*+\-./:?@\\_]*[A-Za-z0-9#$*+\-./:?@_]$`)
	// A program reads backslashes as escapes only before a quote, which includes the closing one.
	backslashesBeforeQuote = regexp.MustCompile(`(\\+)("|$)`)
	// A doubled quote keeps cmd.exe inside the quotes. Nothing escapes a percent sign
	// there, so each is followed by an empty part of %cd%, which breaks up any %NAME%.
	batchEscapes = strings.NewReplacer(`"`, `""`, `%`, `%%cd:~,%`)
)

// batchCommandLine returns the command line on which cmd.exe runs a batch file with
// args. The rules are those of Rust's standard library since CVE-2024-24576.
func batchCommandLine(script string, args []string) (string, error) {
	words := []string{`"` + batchEscapes.Replace(script) + `"`}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", errors.New("a .cmd or .bat file cannot be given an argument with a line break or a NUL")
		}
		if !plainBatchArgument.MatchString(arg) {
			arg = `"` + batchEscapes.Replace(backslashesBeforeQuote.ReplaceAllString(arg, "$1$1$2")) + `"`
		}
		words = append(words, arg)
	}
	// The switches allow the %cd% form, leave !NAME! alone and skip AutoRun commands.
	return `cmd.exe /e:ON /v:OFF /d /c "` + strings.Join(words, " ") + `"`, nil
}
