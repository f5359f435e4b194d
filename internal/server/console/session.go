package console

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"crosswire/internal/ledger"
)

const (
	// LinkLifetime is how long a sign-in link waits for its one use.
	LinkLifetime    = 5 * time.Minute
	sessionLifetime = 12 * time.Hour

	signInPath = root + "/sign-in"
	cookieName = "crosswire-console"

	ticketPurpose  = "console ticket v1"
	sessionPurpose = "console session v1"
)

// A pass is what a sign-in link or a session holds: a random id and an expiry time,
// authenticated with the state's key. Every process on that state accepts it.
type pass struct {
	id    string
	until time.Time
}

func (p pass) sign(secret *ledger.Secret, purpose string) string {
	claim := p.id + "." + strconv.FormatInt(p.until.Unix(), 10)
	sum := secret.Digest(purpose, []byte(claim))
	return claim + "." + hex.EncodeToString(sum[:16])
}

func (c *Console) readPass(text, purpose string) (p pass, ok bool) {
	id, rest, _ := strings.Cut(text, ".")
	end, _, _ := strings.Cut(rest, ".")
	seconds, err := strconv.ParseInt(end, 10, 64)
	p = pass{id, time.Unix(seconds, 0)}
	return p, err == nil && hmac.Equal([]byte(text), []byte(p.sign(c.ledger.Secret, purpose))) && c.now().Before(p.until)
}

// Link returns a URL that signs one browser in to the gateway at origin.
func Link(secret *ledger.Secret, origin string, now time.Time) string {
	return origin + signInPath + "?ticket=" + pass{rand.Text(), now.Add(LinkLifetime)}.sign(secret, ticketPurpose)
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	ticket, ok := c.readPass(r.URL.Query().Get("ticket"), ticketPurpose)
	if !ok {
		c.askToSignIn(w, "This link has expired, or was made for another gateway's state.")
		return
	}
	first, err := c.ledger.UseNonce(r.Context(), ticketPurpose, ticket.id, ticket.until)
	if err != nil {
		c.fail(w, r, err)
		return
	}
	if !first {
		c.askToSignIn(w, "This link has been used.")
		return
	}
	record := &ledger.Record{Event: operatorEvent("console sign-in")}
	if err := c.ledger.Append(record); err != nil {
		c.fail(w, r, err)
		return
	}
	session := pass{rand.Text(), c.now().Add(sessionLifetime)}
	c.setCookie(w, r, session.id, session.sign(c.ledger.Secret, sessionPurpose), int(sessionLifetime.Seconds()))
	http.Redirect(w, r, homeOf(session.id), http.StatusSeeOther)
}

// homeOf returns the path of a session's pages. Browsers send a host's cookies
// to all its ports (RFC 6265, section 8.5), and agents listen on this host too.
// A cookie for a path that they cannot guess never reaches them.
func homeOf(session string) string { return root + "/" + session + "/" }

func (c *Console) setCookie(w http.ResponseWriter, r *http.Request, session, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: homeOf(session), MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.EqualFold(c.config().PublicURL, "https://"+r.Host),
	})
}

func (c *Console) signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("session")
		if !slices.ContainsFunc(r.CookiesNamed(cookieName), func(cookie *http.Cookie) bool {
			session, ok := c.readPass(cookie.Value, sessionPurpose)
			return ok && session.id == id
		}) {
			c.askToSignIn(w, "")
			return
		}
		switch ended, err := c.ledger.Revoked(r.Context(), []string{id}); {
		case err != nil:
			c.fail(w, r, err)
		case ended:
			c.askToSignIn(w, "This session was signed out.")
		default:
			next(w, r)
		}
	}
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) {
	if err := c.ledger.SignOut(context.WithoutCancel(r.Context()), r.PathValue("session"), c.now().Add(sessionLifetime)); err != nil {
		c.fail(w, r, err)
		return
	}
	c.setCookie(w, r, r.PathValue("session"), "", -1)
	http.Redirect(w, r, root, http.StatusSeeOther)
}

func (c *Console) askToSignIn(w http.ResponseWriter, why string) {
	c.render(w, http.StatusForbidden, page{Name: "sign-in", Title: "Sign in", Data: why})
}
