package personal

import "crosswire/internal/detect/fold"

// NamesAndAddresses visits the names and street addresses among the words from
// first to last of a text that is already folded, by their first and last words.
func NamesAndAddresses(text *fold.Text, first, last int, visit func(t Type, first, last int)) {
	s := scanners.Get().(*scanner)
	own := s.Text
	s.Source, s.Bytes, s.Words = text.Source, text.Bytes, text.Words[first:last+1]
	s.describe()
	s.streets()
	s.names()
	for _, f := range s.found {
		visit(f.Type, first+s.wordAfter(f.Start-1), first+s.wordAfter(f.End-1)-1)
	}
	s.Text = own
	scanners.Put(s)
}

// A Listing says what the word lists know of a word that might be a name.
type Listing byte

// The listings.
const (
	Ordinary   Listing = iota // an English word, a place or a product, even if also a name
	Unlisted                  // in no list
	FamilyName                // and nothing else
	GivenName
)

// ListingOf looks up a folded word.
func ListingOf(word []byte) Listing {
	switch t := theLexicon().traits(word); {
	case t&(english|place|month|company|street|notAName) != 0:
		return Ordinary
	case t&given != 0:
		return GivenName
	case t&family != 0:
		return FamilyName
	}
	return Unlisted
}
