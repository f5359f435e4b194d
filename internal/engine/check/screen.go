package check

import (
	"bytes"
	"slices"

	"crosswire/internal/detect/screen"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// Attacks screens what a caller asks of a peer that has screen set. With remote,
// a text that passes here needs the remote screener's Answer too.
func (c *Case) Attacks(remote bool) ([]Finding, error) {
	if !c.Settings.Screen || c.Direction != message.Request {
		return nil, nil
	}
	offline := screen.Offline{MaxBytes: c.Config.Limits.ScreenBytes}
	list := c.newList()
	report := func(leaf jsondoc.Value, v screen.Verdict) {
		for _, f := range v.Findings {
			list.add(Finding{Finding: message.Finding{Kind: message.Attack, Type: string(f.Family), Encoding: f.Encoding}, Leaf: leaf})
		}
	}
	var texts []byte // each after a line break, for the remote screener
	var prose [][]byte
	for part := range c.Parts(c.Arguments) {
		switch {
		case part.Kind() == jsondoc.Number:
		case part.IsKey(): // as it is written, since a key can be an operator: {"$ne":
			report(part.Value, offline.Check(slices.Concat([]byte("{"), part.Raw(), []byte(":"))))
		case part.Role != message.Handle:
			report(part.Value, offline.Check(part.Text()))
			if remote {
				texts = append(append(texts, '\n'), part.Text()...)
			}
			if part.Role == message.Prose {
				prose = append(prose, part.Text())
			}
		}
	}
	if len(prose) > 1 && len(list.found) == 0 { // an agent reads a message's prose as one text
		report(jsondoc.Value{}, offline.Check(bytes.Join(prose, nil)))
		report(jsondoc.Value{}, offline.Check(bytes.Join(prose, []byte(" "))))
	}
	if !remote || len(list.found) > 0 {
		return list.found, nil
	}
	answer, err := c.answer(texts[min(len(texts), 1):], nil)
	if err != nil {
		return nil, err
	}
	report(jsondoc.Value{}, answer.Attacks)
	return append(list.found, answer.failure()...), nil
}
