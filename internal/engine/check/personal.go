package check

import (
	"context"

	"crosswire/internal/detect/personal"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// PersonalData searches body for the types that the peer's mask setting names.
// With remote, it needs the remote detectors' Answer too. The Document can mask
// what was found.
func (c *Case) PersonalData(body jsondoc.Value, remote bool) ([]Finding, *personal.Document, error) {
	search := personal.Search{Types: c.Settings.Mask}
	if remote {
		search.Remote = []personal.Detector{answered{c}}
	}
	doc, err := search.JSON(context.Background(), body, personal.Layout{Role: c.Role, Before: c.Before, After: c.After})
	if err != nil {
		return nil, nil, err
	}
	found := c.newList()
	for leaf, t := range doc.Found() {
		found.add(Finding{Finding: message.Finding{Kind: message.PersonalData, Type: string(t)}, Leaf: leaf, Mask: MaskPersonal})
	}
	return append(c.Answer.failure(), found.found...), doc, nil
}
