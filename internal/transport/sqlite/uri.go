// Package sqlite names a database file to SQLite. It trusts the path that it is given.
package sqlite

import "net/url"

// URI returns the name by which SQLite opens the file at path, with the parameters in query.
//
// The separators are escaped too, so SQLite hands the path to the system exactly as it
// is. The usual form, file:///C:/dir, would reach Windows as /C:/dir.
func URI(path, query string) string { return "file:" + url.PathEscape(path) + "?" + query }
