package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/conduit"
)

// FromConduit returns the error of an ACP or ANP relay as a fault.
func FromConduit(err error) *Fault {
	if f := AsFault(err); f.Busy {
		return f
	}
	if broken, ok := errors.AsType[*conduit.Broken](err); ok && broken.Unreachable {
		return Faultf(semantics.Unavailable, "%v", err)
	} else if ok {
		return Faultf(semantics.BadReply, "%v", err)
	}
	return AsFault(err)
}

// Prose returns a description as one text, for a protocol with no place for skills.
func (d Description) Prose() string {
	var text strings.Builder
	text.WriteString(cmp.Or(d.About, d.Name))
	for _, skill := range d.Skills {
		if len(d.Skills) > 1 || skill.About != d.About {
			fmt.Fprintf(&text, "\n\nSkill %q: %s", skill.ID, cmp.Or(skill.About, skill.Name))
		}
	}
	return strings.TrimSpace(text.String())
}
