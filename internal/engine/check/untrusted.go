package check

import (
	"crosswire/internal/detect/invisible"
	"crosswire/internal/message"
)

// InvisibleText finds a stranger's text that a model would read and a person would not.
func (c *Case) InvisibleText() []Finding {
	if !c.From.Labels.Has(message.Untrusted) || !invisible.MayContain(c.Body.Raw()) {
		return nil
	}
	found := c.newList()
	for leaf := range c.Body.Leaves() {
		if _, removed := invisible.Strip(leaf.Text()); removed > 0 {
			found.add(Finding{Finding: message.Finding{Kind: message.InvisibleText}, Leaf: leaf, Mask: MaskInvisible})
		}
	}
	return found.found
}

// UntrustedContent returns the finding that a stranger wrote the message, if one
// did. hidden says whether InvisibleText found anything.
func (c *Case) UntrustedContent(hidden bool) (Finding, bool) {
	f := Finding{Finding: message.Finding{Kind: message.UntrustedContent}, Mask: MaskDelimit}
	if hidden {
		f.Type = string(message.InvisibleText)
	}
	return f, c.From.Labels.Has(message.Untrusted) && c.Kind != message.Control
}
