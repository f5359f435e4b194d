// Package cookies sends a peer's cookies back to it, so that a load balancer can keep
// a session on one replica. They stay in memory, and no caller ever sees one.
//
// It distrusts the peer: cookies are few and small, and go only to the host that set them.
package cookies

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"

	"crosswire/internal/message"
)

const (
	// RFC 6265, section 6.1, asks a client to keep at least this much.
	maxCookies, maxCookieBytes = 50, 4096

	maxJars = 4096
)

// A Jar holds the cookies of one session. Its zero value is empty, and it is safe for
// concurrent use.
type Jar struct {
	mu    sync.Mutex
	jar   *cookiejar.Jar
	names map[[3]string]bool
}

// Client returns a client like base that uses the jar.
func (j *Jar) Client(base *http.Client) *http.Client {
	client := *base
	client.Jar = j
	return &client
}

// SetCookies implements http.CookieJar. A cookie that would overfill the jar empties it first.
func (j *Jar) SetCookies(u *url.URL, cookies []*http.Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, c := range cookies {
		if len(c.Name)+len(c.Value)+len(c.Path) > maxCookieBytes {
			continue
		}
		name := [3]string{u.Host, c.Path, c.Name}
		if c.Path == "" || c.Path[0] != '/' {
			name[1] = u.Path[:strings.LastIndexByte(u.Path, '/')+1]
		}
		if j.jar == nil || !j.names[name] && len(j.names) == maxCookies {
			j.jar, _ = cookiejar.New(nil) // it never fails
			j.names = map[[3]string]bool{}
		}
		j.names[name] = true
		hostOnly := *c
		hostOnly.Domain = ""
		j.jar.SetCookies(u, []*http.Cookie{&hostOnly})
	}
}

// Cookies implements http.CookieJar.
func (j *Jar) Cookies(u *url.URL) []*http.Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.jar == nil {
		return nil
	}
	return j.jar.Cookies(u)
}

// Jars holds a Jar for each caller and origin, for protocols that have no session. Its
// zero value is empty, and it is safe for concurrent use.
type Jars struct {
	mu   sync.Mutex
	jars map[jarKey]*Jar
}

type jarKey struct {
	caller       message.Caller
	scheme, host string
}

// Client returns a client like base for one caller's requests to the origin of u. The
// anonymous caller is not one party, so it gets base itself.
func (j *Jars) Client(base *http.Client, caller message.Caller, u *url.URL) *http.Client {
	if caller.Name == "" {
		return base
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	key := jarKey{caller.Key(), u.Scheme, u.Host}
	if j.jars[key] == nil {
		if j.jars == nil {
			j.jars = map[jarKey]*Jar{}
		}
		for other := range j.jars {
			if len(j.jars) < maxJars {
				break
			}
			delete(j.jars, other)
		}
		j.jars[key] = new(Jar)
	}
	return j.jars[key].Client(base)
}
