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
