// Package postgres reads PostgreSQL URLs, and keeps their passwords out of what
// it returns for display and out of its errors.
//
// It distrusts a URL's spelling. It cannot recognise a password that was typed
// in the place of the user, host or database.
package postgres

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// connectWait applies unless the URL has a connect_timeout.
const connectWait = 5 * time.Second

// Form shows how a URL is written.
const Form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? # % in the password percent-encoded"

// ErrInvalid is the error for a URL that cannot be read. It never quotes the URL.
var ErrInvalid = errors.New("the PostgreSQL URL is not valid")

// IsURL reports whether text has one of PostgreSQL's two schemes.
func IsURL(text string) bool {
	scheme, _, ok := strings.Cut(strings.ToLower(text), "://")
	return ok && (scheme == "postgres" || scheme == "postgresql")
}

// Name returns the URL without its password and parameters.
func Name(url string) (string, error) {
	_, rest, _ := strings.Cut(url, "://")
	user, place, hasUser := strings.Cut(rest, "@")
	if !hasUser {
		user, place = "", rest
	}
	// If a password held one of these characters unescaped, part of it would be read
	// as the host or the database, which errors quote.
	if !IsURL(url) || strings.ContainsAny(user, "/?#") || strings.Contains(place, "@") {
		return "", ErrInvalid
	}
	if user, _, _ = strings.Cut(user, ":"); hasUser {
		user += "@"
	}
	place, _, _ = strings.Cut(place, "?")
	hosts, _, _ := strings.Cut(place, "/")
	for host := range strings.SplitSeq(hosts, ",") {
		_, port, _ := strings.Cut(host[strings.LastIndex(host, "]")+1:], ":")
		if strings.Trim(port, "0123456789") != "" {
			return "", ErrInvalid
		}
	}
	return "postgres://" + user + place, nil
}

// Parse returns how to connect. As with psql, the PG… variables and the
// password file supply what the URL leaves out.
func Parse(url string) (*pgxpool.Config, error) {
	if _, err := Name(url); err != nil {
		return nil, fmt.Errorf("%w: write %s", err, Form)
	}
	_, rest, _ := strings.Cut(url, "://")
	c, err := pgxpool.ParseConfig("postgres://" + rest)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, file)
	} else if err != nil { // its text may hold the password
		return nil, fmt.Errorf("%w: check its parameters, and write %s", ErrInvalid, Form)
	}
	if c.ConnConfig.ConnectTimeout == 0 {
		c.ConnConfig.ConnectTimeout = connectWait
	}
	if c.ConnConfig.RuntimeParams["application_name"] == "" {
		c.ConnConfig.RuntimeParams["application_name"] = "crosswire"
	}
	return c, nil
}
