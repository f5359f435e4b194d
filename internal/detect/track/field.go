package track

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"crosswire/internal/detect/personal"
	"crosswire/internal/detect/target"
)

// A role is what a field's name says about its values.
type role byte

const (
	roleNone    role = iota // the name is missing or says nothing
	roleName                // a person, or something else that has a name
	roleSecret              // distinctive however short
	roleID                  // an identifier
	roleNote                // free text about the record's subject
	roleBirth               // the one date that identifies
	roleTime                // other dates and timestamps
	roleVariety             // one of a few fixed words
)

var roles = func() map[string]role {
	table := map[string]role{}
	for r, words := range map[role]string{
		roleName:    "name surname firstname lastname fullname forename nickname first last customer patient employee owner author contact manager assignee holder person recipient sender nom prenom nombre apellido vorname nachname",
		roleSecret:  "password passwd pwd passphrase passcode secret token pin apikey credential username login",
		roleID:      "id number no num ref reference account iban ssn passport license licence plate serial key postcode zip",
		roleNote:    "note notes comment comments memo remark remarks diagnosis address street",
		roleBirth:   "dob birth birthday birthdate born dateofbirth geburtsdatum naissance nacimiento",
		roleTime:    "at time timestamp date ts created updated modified expires mtime version",
		roleVariety: "status state type kind role level category tier plan mode method format encoding language locale currency country priority severity timezone jsonrpc",
	} {
		for word := range strings.FieldsSeq(words) {
			table[word] = r
		}
	}
	return table
}()

// A description is what a key says of its values.
type description struct {
	key      string
	role     role
	plain    bool // the key looks like a programmer's name for something, not like data
	guessed  bool // plain was set by acceptKey
	framing  bool // the key is a protocol's own, and says nothing of the value
	personal bool // the key is for a person's name, and not for any name
	asCode   bool // the key is written as programs write names
	party    target.PartyKey
}

// A field is a key or a column of one result.
type field struct {
	description
	// labels caches the numbers of the field's labels, by kind, plus one so that 0
	// means none yet. Row 1 is for the values that are dropped if the field is
	// categorical.
	labels [2][kindCount]uint32
	// How many short phrases stood in this field, and how many of them were repeats.
	phrases, repeats int
	next             *field // the key that followed this one last time
	framed           *field // the same key where a protocol uses it
}

// name returns what may be stored and shown of f's key.
func (f *field) name() string {
	if !f.plain || f.framing {
		return ""
	}
	return f.key
}

// asFraming returns the field that is read like f but has no name.
func (r *reader) asFraming(f *field) *field {
	if f.framed == nil {
		f.framed = r.newField(description{key: f.key, role: f.role, plain: f.plain, framing: true})
	}
	return f.framed
}

// acceptKey treats an unknown key such as "mrr" as a field's name and not as data, if
// it is written like one. It is called where the neighbouring keys are names.
func (f *field) acceptKey() {
	if !f.plain && f.asCode {
		f.plain, f.guessed = true, true
	}
}

const (
	longestField  = 48
	mostFields    = 4096 // past this, keys are data
	mostDescribed = 512  // keys whose descriptions a reader keeps between results
	spareFields   = 64
)

// categorical reports whether f keeps repeating a few values, as a status or a
// department does. Those identify nobody, so Private drops them.
func (f *field) categorical() bool { return f.phrases >= 5 && 2*f.repeats >= f.phrases }

// field returns the field of that name, which is shared within a result.
func (r *reader) field(name []byte) *field {
	if f, ok := r.fields[string(name)]; ok {
		return f
	}
	if !nameShaped(name) || len(r.fields) >= mostFields {
		return r.unnamed
	}
	described, ok := r.described[string(name)]
	if !ok {
		described = describeField(string(name), r.vocabulary)
		if len(r.described) >= mostDescribed {
			clear(r.described)
		}
		r.described[described.key] = described
	}
	f := r.newField(described)
	r.fields[f.key] = f
	return f
}

// newField takes its memory from what the reader keeps for its next result.
func (r *reader) newField(d description) *field {
	if len(r.spare) == cap(r.spare) {
		return &field{description: d}
	}
	r.spare = append(r.spare, field{description: d})
	return &r.spare[len(r.spare)-1]
}

// fieldAfter returns the field of that name. It first tries the one that followed
// previous last time, since records repeat their keys in order.
func (r *reader) fieldAfter(previous *field, name []byte) *field {
	if previous.next == nil || previous.next.key != string(name) {
		previous.next = r.field(name)
	}
	return previous.next
}

// nameShaped reports whether name is short, and has few digits and no sign of
// being an address or a sentence.
func nameShaped(name []byte) bool {
	if len(name) == 0 || len(name) > longestField {
		return false
	}
	digits := 0
	for _, c := range name {
		if isDigit(c) {
			digits++
		} else if !isLetter(c) && c < 0x80 && strings.IndexByte("_-. ()#$%/", c) < 0 {
			return false
		}
	}
	return digits <= 2 && bytes.Count(name, []byte(" ")) <= 3
}

func describeField(name string, v *vocabulary) description {
	if r := unspacedRole(name); r != roleNone {
		return description{key: name, role: r, plain: true, party: target.HoldsParty}
	}
	words := splitName(name)
	everyday := 0
	f := description{key: name, party: target.PartyKeyOf(name)}
	if strings.Contains(name, ".") && len(words) > 1 && slices.ContainsFunc(words[1:], func(w string) bool { return isPrivateLabel([]byte(w)) && strings.Contains(name, "."+w) }) {
		return f // a host
	}
	for _, word := range words {
		switch rarity := v.rarity([]byte(word)); {
		case rarity >= common || roles[word] != roleNone:
			everyday++
		case rarity == given:
			return f
		}
	}
	// Capitals and spaces are how people's names are written, so such a key must be all everyday words.
	f.asCode = !strings.ContainsAny(name, " .") && (strings.Contains(name, "_") || unicode.IsLower(rune(name[0])) && isLetter(name[0]))
	if f.plain = everyday > 0 && (f.asCode || everyday == len(words)); f.plain {
		if f.role = roles[words[len(words)-1]]; f.role == roleName && !strings.EqualFold(name, "name") {
			holds, _ := personal.TypeOfName(name)
			f.personal = holds == personal.Name
		}
		if slices.ContainsFunc(words, func(w string) bool { return roles[w] == roleBirth }) {
			f.role = roleBirth
		}
	}
	return f
}

// splitName returns the words of a name in snake, kebab or camel case, in lower case.
func splitName(name string) []string {
	var spaced strings.Builder
	afterLower := false
	for _, r := range name {
		if !unicode.IsLetter(r) || afterLower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
		afterLower = unicode.IsLower(r)
	}
	return strings.Fields(spaced.String())
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
