package config

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

func isPort(s string) bool {
	_, err := strconv.ParseUint(s, 10, 16)
	return err == nil
}

func isHost(s string) bool {
	if _, err := netip.ParseAddr(s); err == nil {
		return true
	}
	return namePattern.MatchString(s) && strings.Trim(s, "0123456789.") != ""
}

func parseListen(_ *reader, s string) (string, *Error) {
	if s = strings.ToLower(strings.TrimSpace(s)); isPort(s) {
		return "127.0.0.1:" + s, nil
	}
	host, port, err := net.SplitHostPort(s)
	if err != nil || !isPort(port) || host != "" && !isHost(host) {
		return "", mistake("must be a host and a port", "write it as 127.0.0.1:7420, or give the port alone")
	}
	return s, nil
}

func isLoopback(listen string) bool {
	host, _, _ := net.SplitHostPort(listen)
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

func webURL(s string) (*url.URL, *Error) {
	u, err := url.Parse(strings.TrimSpace(s))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Port() != "" && !isPort(u.Port()) {
		return nil, mistake("must be an http or https URL", "write it in full, as in https://host.example")
	}
	return u, nil
}

func parseURL(_ *reader, s string) (string, *Error) {
	u, err := webURL(s)
	if err != nil {
		return "", err
	}
	return u.String(), nil
}

// parseOrigin writes an origin as a browser does (RFC 6454, section 6.2).
func parseOrigin(_ *reader, s string) (string, *Error) {
	u, err := webURL(s)
	if err != nil {
		return "", err
	}
	if u.User != nil || u.Path != "" && u.Path != "/" || u.RawQuery != "" || u.Fragment != "" || !isHost(u.Hostname()) {
		return "", mistake("must be an origin", "give only the scheme, one host and the port, as in https://host.example:8443")
	}
	usualPort := ":80"
	if u.Scheme == "https" {
		usualPort = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort), nil
}

func parseAddress(_ *reader, s string) (string, *Error) {
	s = strings.ToLower(strings.TrimSpace(s))
	if prefix, err := netip.ParsePrefix(s); err == nil {
		return prefix.Masked().String(), nil
	}
	if host, port, err := net.SplitHostPort(s); isHost(s) || err == nil && isHost(host) && isPort(port) {
		return s, nil
	}
	return "", mistake("must be a host, a host and port, or a CIDR range", "write it as hooks.internal, 127.0.0.1:9000 or 10.0.0.0/8")
}
