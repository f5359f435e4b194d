package server

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/message"
	"crosswire/internal/server/identity"
)

const flowHeader = "Crosswire-Flow"

// A callerHandler serves a request whose caller is known.
type callerHandler func(http.ResponseWriter, *http.Request, message.Caller)

func (s *Server) authenticated(next callerHandler) http.Handler { return s.identified(next, false) }

// public is like authenticated, but also serves a request with no credential, as an
// anonymous caller. A client sends its certificate with every request, so a
// certificate that does not identify a caller by itself counts as no credential.
func (s *Server) public(next callerHandler) http.Handler { return s.identified(next, true) }

func (s *Server) identified(next callerHandler, public bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current := s.current.Load()
		caller, refusal := s.identify(current, r)
		if refusal == nil {
			refusal = s.rates.Admit(caller.Name, current.config.Callers[caller.Name].RateLimit, time.Now())
		} else if public && !identity.Presented(r) {
			caller, refusal = message.Caller{}, nil
		}
		if refusal != nil {
			s.turnAway(w, r, refusal)
			return
		}
		s.limit(w, r, caller, next)
	})
}

// identify returns the request's caller and flow.
func (s *setup) identify(r *http.Request) (message.Caller, *identity.Refusal) {
	caller := Named(config.LocalCaller)
	caller.MayName = true
	if len(s.config.Callers) > 0 {
		name, refusal := s.callers.Identify(r, s.origin(r))
		if refusal != nil {
			return message.Caller{}, refusal
		}
		// Without subflows a caller cannot start a clean flow, which would let it escape
		// the tracking of what it has read.
		caller = Named(name)
		caller.MayName = s.config.Callers[name].Subflows
	}
	subflow := r.Header.Get(flowHeader)
	if subflow != "" && caller.MayName && !message.IsConversationName(subflow) {
		return message.Caller{}, &identity.Refusal{Status: http.StatusBadRequest, Kind: "flow", Detail: "caller " + caller.Name,
			Cause: flowHeader + " must be 1 to 128 ASCII characters, with no spaces"}
	}
	return caller.In(subflow, ""), nil
}

// limit runs next unless the caller has too many requests in flight.
func (s *Server) limit(w http.ResponseWriter, r *http.Request, caller message.Caller, next callerHandler) {
	entry, ok := s.inFlight.Load(caller.Name)
	if !ok {
		entry, _ = s.inFlight.LoadOrStore(caller.Name, new(atomic.Int64))
	}
	count, most := entry.(*atomic.Int64), s.current.Load().config.Limits.InFlight
	defer count.Add(-1)
	if count.Add(1) > int64(most) {
		s.turnAway(w, r, &identity.Refusal{Status: http.StatusTooManyRequests, Kind: "in-flight", Detail: "caller " + caller.Name, RetryAfter: time.Second,
			Cause: fmt.Sprintf("this caller has %d requests in flight already (limits.in_flight)", most)})
		return
	}
	next(w, r, caller)
}
