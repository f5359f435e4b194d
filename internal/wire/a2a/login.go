package a2a

import (
	"slices"
	"strconv"
	"strings"

	"crosswire/internal/jsondoc"
)

// A Login is one way to authenticate to the gateway. All that is set must hold.
type Login struct {
	Bearer      bool
	Issuer      string // of OpenID Connect
	Certificate bool
}

// addLogins adds the security schemes, and one requirement for each login.
func (t *converter) addLogins(card jsondoc.Value, logins []Login, withOld bool) {
	var schemes object
	var requirements, oldRequirements [][]byte
	var declared, issuers []string
	for _, login := range logins {
		var required, oldRequired object
		need := func(name, wrapper, oldType string, members object) {
			required, oldRequired = required.raw(name, []byte(`{"list":[]}`)), oldRequired.raw(name, []byte("[]"))
			scheme := object{}.raw(wrapper, members.bytes())
			if withOld {
				scheme = append(scheme.str("type", oldType), members...)
			}
			if !slices.Contains(declared, name) {
				declared, schemes = append(declared, name), schemes.raw(name, scheme.bytes())
			}
		}
		if login.Bearer {
			need("bearer", "httpAuthSecurityScheme", "http", object{}.str("scheme", "Bearer"))
		}
		if login.Issuer != "" {
			if !slices.Contains(issuers, login.Issuer) {
				issuers = append(issuers, login.Issuer)
			}
			discovery := strings.TrimSuffix(login.Issuer, "/") + "/.well-known/openid-configuration"
			need(issuerName(slices.Index(issuers, login.Issuer)), "openIdConnectSecurityScheme", "openIdConnect", object{}.str("openIdConnectUrl", discovery))
		}
		if login.Certificate { // the SDKs would leave an empty scheme out of the signature
			need("mtls", "mtlsSecurityScheme", "mutualTLS", object{}.str("description", "A client certificate"))
		}
		requirements = append(requirements, object{}.raw("schemes", required.bytes()).bytes())
		oldRequirements = append(oldRequirements, oldRequired.bytes())
	}
	if len(logins) == 0 {
		return
	}
	t.set(card, "securitySchemes", schemes.bytes())
	t.set(card, "securityRequirements", array(requirements))
	if withOld {
		t.set(card, "security", array(oldRequirements))
	}
}

func issuerName(index int) string {
	if index == 0 {
		return "oidc"
	}
	return "oidc" + strconv.Itoa(index+1)
}
