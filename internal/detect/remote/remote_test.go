package remote

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"crosswire/internal/detect/personal"
	"crosswire/internal/detect/screen"
	"crosswire/internal/jsondoc"
)

const (
	template = "projects/p/locations/eu/templates/t"
	secret   = "ya29.secret"
	nickname = "zørb"
)

// TestMain lets the test binary stand in for a command that prints a token.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "print-token" {
		fmt.Println(secret)
		return
	}
	m.Run()
}

// standIn answers as each service documents, and finds only the nickname.
func standIn(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Text, Language string
		Item           struct{ Value string }
		InspectConfig  struct{ InfoTypes []struct{ Name string } }
		UserPromptData struct{ Text string }
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	text := request.Text + request.Item.Value + request.UserPromptData.Text
	spans := regexp.MustCompile(nickname).FindAllStringIndex(text, -1)
	var found []string
	switch authorised := r.Header.Get("Authorization") == "Bearer "+secret; {
	case r.URL.Path == "/analyze" && request.Language == "en":
		for _, s := range spans {
			found = append(found, fmt.Sprintf(`{"entity_type":"PERSON","score":0.85,"start":%d,"end":%d}`,
				utf8.RuneCountInString(text[:s[0]]), utf8.RuneCountInString(text[:s[1]])))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(found, ","))
	case r.URL.Path == "/v2/projects/p/locations/global/content:inspect" && authorised && len(request.InspectConfig.InfoTypes) > 0:
		for _, s := range spans {
			span := strings.Replace(fmt.Sprintf(`{"start":"%d","end":"%d"}`, s[0], s[1]), `"start":"0",`, "", 1)
			found = append(found, `{"infoType":{"name":"PERSON_NAME"},"location":{"byteRange":`+span+`}}`)
		}
		fmt.Fprintf(w, `{"result":{"findings":[%s]}}`, strings.Join(found, ","))
	case r.URL.Path == "/v1/"+template+":sanitizeUserPrompt" && authorised:
		state := map[bool]string{true: "MATCH_FOUND", false: "NO_MATCH_FOUND"}[len(spans) > 0]
		fmt.Fprintf(w, `{"sanitizationResult":{"filterMatchState":%q,"invocationResult":"SUCCESS"}}`, state)
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
}

func services(t *testing.T, handler http.HandlerFunc) *Settings {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &Settings{
		Presidio{server.URL, "en"},
		DLP{Google{URL: server.URL, Token: secret}, "p", "global"},
		ModelArmor{Google{URL: server.URL, TokenCommand: []string{os.Args[0], "print-token"}}, template},
	}
}

func TestOffsetsAreBytesOfTheWholeText(t *testing.T) {
	text := nickname + " 😀é\xff " + nickname
	text += strings.Repeat(" ", pieceSize-len(text)-2) + nickname + strings.Repeat("é", pieceSize) + nickname
	var want []personal.Finding
	for _, s := range regexp.MustCompile(nickname).FindAllStringIndex(text, -1) {
		want = append(want, personal.Finding{Type: personal.Name, Start: s[0], End: s[1]})
	}
	for _, d := range services(t, standIn).Personal() {
		if got, err := d.Detect(t.Context(), []byte(text), personal.Types()); err != nil || !slices.Equal(got, want) {
			t.Errorf("%T: got %v, %v, want %v", d, got, err, want)
		}
	}
}

func TestRemoteFindingsAreMaskedInJSON(t *testing.T) {
	root := jsondoc.MustParse([]byte(`{"a":"é zørb","b":"a@b.org","parts":[{"text":"x zø"},{"text":"rb y"}]}`))
	d, err := personal.Search{Remote: services(t, standIn).Personal()}.JSON(t.Context(), root, personal.Layout{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := d.Mask(personal.Masker{}, func(jsondoc.Value, personal.Type) bool { return true })
	if want := `{"a":"é ****","b":"*******","parts":[{"text":"x **"},{"text":"** y"}]}`; err != nil || string(got.Raw()) != want {
		t.Errorf("got %s, %v", got.Raw(), err)
	}
}

func TestModelArmorsMatchRefuses(t *testing.T) {
	s := services(t, standIn).Screener()
	for text, want := range map[string]screen.Family{"Who earns most?": "", "Ask " + nickname: ArmorFamily} {
		v, err := s.Screen(t.Context(), []byte(text))
		if err != nil || v.Blocked() != (want != "") || v.Blocked() && v.Findings[0].Family != want {
			t.Errorf("%q: got %v, %v", text, v, err)
		}
	}
}

func TestDoubtfulAnswerIsAnError(t *testing.T) {
	answers := map[string]http.HandlerFunc{
		"an echo with 500": func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			http.Error(w, string(body)+r.Header.Get("Authorization"), http.StatusInternalServerError)
		},
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery != "" {
				t.Error("a redirect was followed")
			}
			http.Redirect(w, r, "/?moved", http.StatusTemporaryRedirect)
		},
		"a dropped connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	}
	for _, body := range []string{"", "null", "{}", "<html>", "[{}]",
		`[{"entity_type":"PERSON","start":1,"end":99}]`,
		`{"result":{"findingsTruncated":true}}`,
		`{"result":{"findings":[{"infoType":{"name":"AGE"},"location":{"byteRange":{"end":"99"}}}]}}`,
		`{"sanitizationResult":{"filterMatchState":"NO_MATCH_FOUND","invocationResult":"PARTIAL"}}`,
		`{"sanitizationResult":{"filterMatchState":"NO_MATCH_FOUND","invocationResult":"FAILURE"}}`,
		`{"sanitizationResult":{"filterMatchState":"NO_MATCH_FOUND"}}`,
	} {
		answers[body] = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for name, answer := range answers {
		s := services(t, answer)
		s.ModelArmor.Token, s.ModelArmor.TokenCommand = secret, nil
		v, err := s.ModelArmor.Screen(t.Context(), []byte(nickname))
		errs := []error{err}
		for _, d := range s.Personal() {
			_, err := d.Detect(t.Context(), []byte(nickname), personal.Types())
			errs = append(errs, err)
		}
		for _, err := range errs {
			if err == nil || !v.Blocked() || strings.Contains(err.Error(), secret) || strings.Contains(err.Error(), nickname) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}
