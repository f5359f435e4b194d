package server

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	"crosswire/internal/config"
	"crosswire/internal/message"
)

const flowHeader = "Crosswire-Flow"

var subflowName = regexp.MustCompile(`^[!-~]{1,128}$`)

// callers finds a caller by the hash of its token, so that the time a lookup
// takes says nothing about any token.
type callers map[[sha256.Size]byte]string

func newCallers(c *config.Config) callers {
	byToken := callers{}
	for name, caller := range c.Callers {
		byToken[sha256.Sum256([]byte(caller.Token))] = name
	}
	return byToken
}

// A callerHandler serves a request whose caller is known.
type callerHandler func(http.ResponseWriter, *http.Request, message.Caller)

func (s *Server) authenticated(next callerHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if caller, ok := s.current.Load().identify(w, r); ok {
			s.limit(w, r, caller, next)
		}
	})
}

// public is authenticated, but lets a request with no credential in as nobody.
func (s *Server) public(next callerHandler) http.Handler {
	authenticated := s.authenticated(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(s.current.Load().callers) > 0 && r.Header.Get("Authorization") == "" {
			s.limit(w, r, message.Caller{}, next)
		} else {
			authenticated.ServeHTTP(w, r)
		}
	})
}

// identify returns the request's caller, or answers the request itself.
func (s *setup) identify(w http.ResponseWriter, r *http.Request) (message.Caller, bool) {
	if len(s.callers) == 0 {
		return message.Caller{Name: config.LocalCaller, Flow: config.LocalCaller}, true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		w.Header().Set("WWW-Authenticate", `Bearer realm="crosswire"`)
		refuse(w, nil, http.StatusUnauthorized, "send a caller's token as Authorization: Bearer TOKEN")
		return message.Caller{}, false
	}
	name, ok := s.callers[sha256.Sum256([]byte(strings.TrimSpace(token)))]
	if !ok {
		w.Header().Set("WWW-Authenticate", `Bearer realm="crosswire", error="invalid_token"`)
		refuse(w, nil, http.StatusUnauthorized, "the bearer token is not that of any caller")
		return message.Caller{}, false
	}
	caller := message.Caller{Name: name, Flow: name}
	// Without subflows the header is ignored: it must not shed what was read.
	if subflow := r.Header.Get(flowHeader); subflow != "" && s.config.Callers[name].Subflows {
		if !subflowName.MatchString(subflow) {
			refuse(w, nil, http.StatusBadRequest, flowHeader+" must be 1 to 128 ASCII characters, with no spaces")
			return message.Caller{}, false
		}
		caller.Flow += "/" + subflow
	}
	return caller, true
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
		w.Header().Set("Retry-After", "1")
		refuse(w, nil, http.StatusTooManyRequests, fmt.Sprintf("this caller has %d requests in flight already (limits.in_flight)", most))
		return
	}
	next(w, r, caller)
}
