package track

import (
	"bytes"
	"slices"
	"strings"

	"crosswire/internal/detect/personal"
)

// personalInSource fingerprints the personal data in source, such as a fixture's
// customers, and returns its size. A program is full of words and numbers that only
// look personal, so a finding counts if its form is certain, or if it is a whole string
// in the program and has company.
func (r *reader) personalInSource(text []byte, f *field) (size int) {
	const company, reach = 3, 200
	found := personal.Find(text, personal.Email, personal.Phone, personal.Card, personal.SSN, personal.IBAN, personal.Name, personal.Address, personal.BirthDate)
	found = slices.DeleteFunc(found, func(p personal.Finding) bool { return r.isPlaceholder(text, p) })
	people := map[string]bool{}
	for _, p := range found {
		if p.Type == personal.Name && isCell(text, p) && len(people) < company {
			people[string(text[p.Start:p.End])] = true
		}
	}
	doubtful := func(p personal.Finding) bool {
		return p.Type == personal.Name || p.Type == personal.Address || p.Type == personal.BirthDate
	}
	read := 0 // the rows before this offset have been read
	for i, p := range found {
		accompanied := slices.ContainsFunc(found[max(i-company, 0):min(i+company+1, len(found))], func(q personal.Finding) bool {
			return !doubtful(q) && q.Start < p.End+reach && p.Start < q.End+reach
		})
		if doubtful(p) && (!isCell(text, p) || !accompanied && len(people) < company) {
			continue
		}
		size += p.End - p.Start
		r.value(text[p.Start:p.End], r.fieldFor(p.Type, f), nil)
		if p.Type == personal.Name && p.Start >= read {
			read = r.rowInSource(text, p, f)
		}
	}
	return size
}

func (r *reader) fieldFor(t personal.Type, f *field) *field {
	switch t {
	case personal.Name:
		return r.field([]byte("name"))
	case personal.Address:
		return r.field([]byte("address"))
	case personal.BirthDate:
		return r.field([]byte("date_of_birth"))
	default:
		return f
	}
}

// rowInSource reads the rest of the line that holds a person's name, for the ids and
// amounts in it. It returns where it stopped.
func (r *reader) rowInSource(text []byte, name personal.Finding, f *field) (end int) {
	before, after := text[max(name.Start-longestValue, 0):name.Start], text[name.End:min(name.End+longestValue, len(text))]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	after, _, _ = bytes.Cut(after, []byte("\n"))
	for _, part := range [][]byte{before, after} {
		for cell := range bytes.SplitSeq(part, []byte(",")) {
			if cell = bytes.Trim(cell[bytes.LastIndexAny(cell, ":=({[")+1:], " \t\r\"'`)]};"); countDigits(cell) > 0 && bytes.IndexByte(cell, '@') < 0 {
				r.value(cell, f, nil)
			}
		}
	}
	return name.End + len(after)
}

// isCell reports whether p fills a string, or a cell of a table inside one.
func isCell(text []byte, p personal.Finding) bool {
	const edges = "\"'`,;|\t\r\n"
	return p.Start > 0 && p.End < len(text) && strings.IndexByte(edges, text[p.Start-1]) >= 0 && strings.IndexByte(edges, text[p.End]) >= 0 &&
		(p.Type != personal.Name || bytes.IndexByte(text[p.Start:p.End], ' ') > 0)
}

// isPlaceholder reports whether p is one of the values that tests and examples make up.
func (r *reader) isPlaceholder(text []byte, p personal.Finding) bool {
	const standIns = " foo bar baz qux alice bob carol charlie dave eve john jane joe doe smith bloggs user username test admin git noreply someone "
	t := &r.text
	t.Reset(text[p.Start:p.End])
	standIn := func(i int) bool {
		return strings.Contains(standIns, " "+string(bytes.TrimRight(t.Word(i), "0123456789"))+" ")
	}
	switch p.Type {
	case personal.Email:
		if isUserInfo(text, p.Start) {
			return true
		}
		domain := t.Source[bytes.LastIndexByte(t.Source, '@')+1:]
		reserved := bytes.Contains(domain, []byte("example")) || bytes.HasSuffix(domain, []byte(".test")) || bytes.HasSuffix(domain, []byte(".invalid"))
		for i := range t.Words {
			alone := i == 0 && t.Separator(1) == '@'
			if !standIn(i) && t.Words[i].Len() > 1 && (r.vocabulary.rarity(t.Word(i)) < common || !reserved) && (!reserved || !alone || r.vocabulary.rarity(t.Word(i)) == rare) {
				return false
			}
			if t.Separator(i+1) == '@' {
				break
			}
		}
		return true
	case personal.Name:
		return len(t.Words) < 2 || standIn(0) && standIn(len(t.Words)-1)
	case personal.Address:
		return bytes.HasPrefix(t.Bytes, []byte("123main"))
	case personal.Card: // the numbers that payment services publish for tests repeat a few digits
		return len(slices.Compact(slices.Sorted(slices.Values(t.Bytes)))) <= 4
	case personal.Phone: // a constant has the digits of a telephone number, but not its layout
		if len(t.Words) == 1 && t.Source[0] != '+' && !isCell(text, p) {
			return true
		}
	default:
	}
	return bytes.Contains(t.Bytes, []byte("1234567")) || bytes.Contains(t.Bytes, []byte("555555")) || bytes.HasSuffix(t.Bytes, []byte("5551212")) || bytes.HasSuffix(t.Bytes, []byte("5551234"))
}

// isUserInfo reports whether text[at:] is in a URL before its host, as in "postgres://me:secret@db.example".
func isUserInfo(text []byte, at int) bool {
	before := text[max(at-longestField, 0):at]
	return bytes.Contains(before[bytes.LastIndexAny(before, " \t\n\"'")+1:], []byte("://"))
}
