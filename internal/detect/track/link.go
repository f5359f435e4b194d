package track

import (
	"bytes"
	"slices"
	"strings"

	"crosswire/internal/detect/fold"
)

// url marks the words of the URL that starts at word first as filler, and fingerprints
// it if it is a link that gives access to something.
func (r *reader) url(first int) {
	const mostWords = 48
	t, end := &r.text, first
	for ; end < min(len(t.Words), first+mostWords) && (end == first || !bytes.ContainsAny(t.Gap(end), " \n\t\"")); end++ {
		r.rarities[end] = filler
	}
	path := first + 2
	for path < end && (joins(t.Separator(path)) || t.Separator(path) == ':' || t.Separator(path) == '@') {
		path++
	}
	last := path
	for last+1 < end && !t.Touches(last+1) && !bytes.ContainsAny(t.Gap(last+1), ")]>,") && t.Gap(last + 1)[0] < 0x80 &&
		(last-path < 2 || !bytes.ContainsAny(t.Gap(last+1), "?#")) {
		last++
	}
	if last < end && (len(t.Join(path, last)) >= 12 || r.isShortCode(path, last)) && r.isShared(first, path, last) {
		link := t.Join(first+1, last)
		r.remember(link[max(len(link)-maxPrint, 0):], kindToken)
	}
}

var (
	// sharingWords are the labels of a host, and the steps of a path, that links to
	// somebody's file or meeting have.
	sharingWords = numbered("s sh d f p r j share shares shared sharing invite invites invitation join meet meeting room rooms " +
		"drive files paste pad private secret transfer link links drop dropbox vault send whereby wormhole")
	// sharingCues say so in a key, or in the words before the link.
	sharingCues = numbered("share sharing invite invitation join meeting private secret unlisted magic reset")
	// publishingWords are the steps of a path to a page that is meant for everyone.
	publishingWords = numbered("docs doc documentation manual guide guides reference help support learn tutorial tutorials wiki blog news " +
		"article articles questions library api blob tree issues pull package pkg developer developers")
)

// isShortCode reports whether the path in words first to last is made up, as abq-rtyx-wpl
// and Xk3pQz are, and not the name of a page.
func (r *reader) isShortCode(first, last int) bool {
	const fewest = 6 // characters outside everyday words
	t, size := &r.text, 0
	for i := first; i <= last; i++ {
		if w := &t.Words[i]; w.Shape&fold.Digit != 0 || r.vocabulary.rarity(t.Word(i)) < common {
			size += w.Len()
		}
	}
	return size >= fewest && (first < last || t.Words[first].Shape&(fold.Digit|fold.Upper) != 0)
}

// isShared judges the URL in words first to last, whose path starts at word path.
func (r *reader) isShared(first, path, last int) bool {
	t, marked := &r.text, false
	for i := first + 1; i < last; i++ {
		step := i < path || !joins(t.Separator(i)) && !joins(t.Separator(i+1))
		switch word := t.Word(i); {
		case !step:
		case publishingWords[string(word)] > 0 && (i >= path || !bytes.HasPrefix(t.Word(path), []byte("share")) && string(t.Word(path)) != "s"):
			if !marked || i >= path {
				return false
			}
		case sharingWords[string(word)] > 0 && (len(word) > 2 || i == path):
			marked = marked || i <= path+1
		}
	}
	for i := max(first-4, 0); i < first; i++ {
		marked = marked || sharingCues[string(t.Word(i))] > 0
	}
	return marked || isPrivateHost(t, first+1, path-1) ||
		len(r.in.key) > 0 && slices.ContainsFunc(splitName(r.in.key), func(word string) bool { return sharingCues[word] > 0 })
}

func isPrivateLabel(word []byte) bool {
	switch string(word) {
	case "internal", "corp", "intranet", "intra", "lan", "local", "localdomain", "private", "svc", "consul", "home":
		return true
	}
	return false
}

// host fingerprints the name of a private host, if word i is its last private label.
func (r *reader) host(i int) {
	t := &r.text
	first, last := i, i
	for i-first < mostJoined && joins(t.Separator(first)) {
		first--
	}
	for last-i < mostJoined && joins(t.Separator(last+1)) {
		last++
	}
	if name := t.Join(first, last); isPrivateHost(t, first, last) && !bytes.HasPrefix(t.Gap(last+1), []byte("(")) && !bytes.HasSuffix(t.Gap(first), []byte(".")) {
		r.remember(name[:min(len(name), maxPrint)], kindToken)
	}
}

// isPrivateHost reports whether words first to last name one machine on a private
// network. Names that every network has do not, nor do files and names in code.
func isPrivateHost(t *fold.Text, first, last int) bool {
	if last <= first || t.Separator(last) != '.' || t.Words[last].Shape&(fold.Initial|fold.Lower) == fold.Initial|fold.Lower {
		return false
	}
	name := string(t.Join(first, last))
	switch string(t.Word(first)) {
	case "com", "org", "io", "java", "jdk", "sun", "android", "this", "self", "env", "config", "settings", "example", "my", "www":
		if t.Separator(first+1) == '.' {
			return false
		}
	}
	if len(name) < 10 || strings.HasSuffix(name, "dockerinternal") || strings.HasPrefix(name, "kubernetesdefault") ||
		name == "metadatagoogleinternal" || name == "hostcontainersinternal" || name == "svcclusterlocal" || name == "localhostlocaldomain" {
		return false
	}
	switch string(t.Word(last)) {
	case "internal", "corp", "intranet", "intra", "lan", "localdomain":
		return last > first+1 || len(name) >= certain || string(t.Word(last)) != "internal"
	case "local", "private", "svc", "consul", "home", "arpa": // the first two are common in code
		return bytes.ContainsAny(t.Source[t.Words[first].Start:t.Words[last].Start], "-0123456789") || last > first+1 && isPrivateLabel(t.Word(last-1)) ||
			last > first+2 && string(t.Word(last-1)) == "cluster"
	case "com", "net", "org", "io": // jira.corp.example.com
		return last > first+2 && t.Separator(last-2) == '.' && slices.Contains([]string{"internal", "corp", "intranet", "intra"}, string(t.Word(last-2)))
	}
	return false
}
