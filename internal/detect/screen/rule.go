package screen

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"crosswire/internal/detect/fold"
)

// rules/README.md describes the language of these files.
//
//go:embed rules/*.txt
var ruleFiles embed.FS

// A symbol stands for a word that some rule names. An ASCII character is its own
// symbol, and any other word is 0.
type symbol uint16

const maxSymbols = 1 << 11

// An operator says how a step of a rule uses its tokens.
type operator byte

const (
	one operator = iota
	optional
	several
	skip
	notNext
	notLater
	notBefore
	ended
)

// A step is one element of a rule.
type step struct {
	op      operator
	symbols [maxSymbols / 64]uint64
	anyOf   flags // a token with one of these matches too
	needs   flags // a token must have all of these
	count   int   // the most tokens to skip
}

func (s *step) has(id symbol) bool { return s.symbols[id/64%(maxSymbols/64)]>>(id%64)&1 != 0 }

func (s *step) accepts(t token) bool {
	return (s.has(t.symbol) || t.flags&s.anyOf != 0) && t.flags&s.needs == s.needs
}

type rule struct {
	family  Family
	steps   []step
	skipBit uint64 // if it skips tokens: its bit in rulebook.skipTargets
	second  *step  // accepts each token that can follow the first; nil if any can
}

// A rulebook is every rule, filed under each token that can start it.
type rulebook struct {
	words    dictionary
	sets     map[string][]string
	starting [maxSymbols]struct{ anywhere, commands []*rule }
	families []Family
	// A rule that skips tokens is costly, so it is tried only in a sentence that has
	// its target: a token that can follow the skip. skipTargets holds, for each
	// symbol, the bits of the rules whose target it is.
	skipTargets [maxSymbols]uint64
	skipping    int // how many rules have been given a bit
	// The steps by which isCommand judges the words before a verb, from the sets of
	// the same names in the rule files.
	courtesy, bidding, asking, counting, infinitive step
	selects                                         symbol // of the word "select"
}

var theRulebook = sync.OnceValue(func() *rulebook {
	b := &rulebook{sets: map[string][]string{}}
	names, _ := fs.Glob(ruleFiles, "rules/*.txt") // the pattern is valid
	for _, name := range names {
		data, _ := ruleFiles.ReadFile(name) // embedded
		b.load(string(data))
	}
	b.courtesy, b.bidding, b.asking, b.infinitive = b.step("@courtesy"), b.step("@bidding"), b.step("@asking"), b.step("to")
	b.counting = b.step("@counting")
	b.selects = b.words.add("select")
	b.words.addTurned()
	return b
})

// load panics on a mistake, which any test of the package then shows.
func (b *rulebook) load(file string) {
	for line := range strings.Lines(file) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || fields[0] == "#":
		case fields[0] == "family":
			b.families = append(b.families, Family(fields[1]))
		case len(fields) > 1 && fields[1] == "=":
			b.sets[fields[0]] = append(b.sets[fields[0]], fields[2:]...)
		default:
			b.addRule(b.families[len(b.families)-1], fields)
		}
	}
}

func (b *rulebook) addRule(family Family, fields []string) {
	r, command := &rule{family: family}, fields[0] == "^"
	if command {
		fields = fields[1:]
	}
	for _, field := range fields {
		if literal, ok := strings.CutPrefix(strings.TrimPrefix(field, "+"), "`"); ok {
			r.steps = append(r.steps, b.literal(strings.TrimSuffix(literal, "`"), field[0] == '+')...)
		} else {
			r.steps = append(r.steps, b.step(field))
		}
	}
	first := &r.steps[0]
	if first.op != one || first.anyOf != 0 {
		panic(fmt.Sprintf("screen: the rule %q must start with a word or a mark", fields))
	}
	r.second = opening(r.steps[1:])
	b.noteSkipTarget(r)
	for id := range utf8.RuneSelf + b.words.next {
		if rules := &b.starting[id]; first.has(id) && command {
			rules.commands = append(rules.commands, r)
		} else if first.has(id) {
			rules.anywhere = append(rules.anywhere, r)
		}
	}
}

func (b *rulebook) noteSkipTarget(r *rule) {
	at := slices.IndexFunc(r.steps, func(s step) bool { return s.op == skip })
	if at < 0 {
		return
	}
	target := opening(r.steps[at+1:])
	if target == nil || target.anyOf != 0 {
		return
	}
	r.skipBit = 1 << (b.skipping % 64)
	b.skipping++
	for id := range utf8.RuneSelf + b.words.next {
		if target.has(id) {
			b.skipTargets[id] |= r.skipBit
		}
	}
}

// opening returns a step that accepts whatever token the steps can start with, or nil.
func opening(steps []step) *step {
	var union step
	for _, s := range steps {
		if s.op != one && s.op != optional && s.op != several {
			break
		}
		for i, bits := range s.symbols {
			union.symbols[i] |= bits
		}
		if union.anyOf |= s.anyOf; s.op == one {
			return &union
		}
	}
	return nil
}

// literal returns the steps for a run of marks with no space between them.
func (b *rulebook) literal(marks string, attached bool) (steps []step) {
	for i, c := range marks {
		s := b.step("[" + string(c) + "]")
		if i > 0 || attached {
			s.needs = tight
		}
		steps = append(steps, s)
	}
	return steps
}

func (b *rulebook) step(field string) (s step) {
	if n, err := strconv.Atoi(strings.TrimPrefix(field, "~")); err == nil && field[0] == '~' {
		return step{op: skip, count: n}
	}
	if field == "$" {
		return step{op: ended}
	}
	for _, affix := range []struct {
		prefix, suffix string
		op             operator
	}{{"!~", "", notLater}, {"!<", "", notBefore}, {"!", "", notNext}, {"", "?", optional}, {"", "*", several}} {
		if s.op == one && strings.HasPrefix(field, affix.prefix) && strings.HasSuffix(field, affix.suffix) {
			s.op, field = affix.op, field[len(affix.prefix):len(field)-len(affix.suffix)]
		}
	}
	if rest, ok := strings.CutPrefix(field, "+"); ok {
		s.needs, field = tight, rest
	}
	words, marks, _ := strings.Cut(field, "[")
	b.include(&s, strings.FieldsFunc(words, func(r rune) bool { return r == '|' }))
	for _, c := range strings.TrimSuffix(marks, "]") {
		s.include(symbol(c))
	}
	return s
}

func (s *step) include(id symbol) { s.symbols[id/64] |= 1 << (id % 64) }

func (b *rulebook) include(s *step, words []string) {
	for _, word := range words {
		switch {
		case word == "@word":
			s.anyOf |= isWord
		case word == "@number":
			s.anyOf |= isNumber
		case word == "@nul":
			s.include(nul)
		case word == "@override":
			s.include(override)
		case word == "@breakout":
			s.include('\'')
			s.include('"')
			s.needs |= unopened
		case word == "@loneunion":
			s.include(b.words.add("union"))
			s.needs |= beforeSelect
		case word[0] == '@' && b.sets[word] == nil:
			panic(fmt.Sprintf("screen: the set %s is used before it is defined", word))
		case word[0] == '@':
			b.include(s, b.sets[word])
		default:
			var folded fold.Text
			folded.Reset([]byte(word))
			s.include(b.words.add(string(folded.Bytes)))
		}
	}
}
