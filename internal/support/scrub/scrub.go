// Package scrub removes credentials from free text, such as messages and logs.
// It finds them by their shape or by the name in front of them. It cannot find a password that stands alone.
//
// Text is scrubbed where it enters the program, before anything cuts, splits or quotes it. So no output scrubs, and
// none can forget to. The one exception is standard error, since an error can be made anywhere: see Writer.
package scrub

import (
	"io"
	"regexp"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/support/lazy"
)

// Removed takes the place of a value.
const Removed = "[removed]"

const (
	pemBegin = `-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`
	pemEnd   = `-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`
	// pemBreak is a line break, which may be escaped, as in JSON.
	pemBreak = `(?:\s|\\+[nr])`
	// value is quoted text, in which the quotes may be escaped, or else one word. A quote that is not closed ends with the line.
	value = `\\+"(?:[^"\n]*[^"\\\n])?(?:\\+")?|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|[^\s"']*[^\s"'\\]`
)

// shape is a credential that needs no name. The pattern's first group is what is removed.
type shape struct {
	// hints are in lower case, and every match contains one. Looking for them is far cheaper than matching.
	hints   []string
	pattern func() *regexp.Regexp
}

func newShape(hints, pattern string) shape {
	return shape{strings.Fields(hints), lazy.Regexp(pattern)}
}

var shapes = []shape{
	// A private key. A message that was cut lacks its end, and the tail of a log may lack its start.
	newShape("private", `(?s)(`+pemBegin+`.*?`+pemEnd+`)`),
	newShape("private", `(`+pemBegin+`(?:`+pemBreak+`*[A-Za-z0-9+/=]{16,})*)`),
	newShape("private", `((?:[A-Za-z0-9+/=]{16,}`+pemBreak+`+)+(?:[A-Za-z0-9+/=]+`+pemBreak+`+)?`+pemEnd+`)`),
	// The user and password of a URL. A token is often given as the user. Container runtimes write images as URLs too.
	newShape("://", `://([^\s/:@"']*:[^\s"']*[^\s"'/])@(?:[^s]|s[^h]|sh[^a]|sha[^25])`),
	newShape("://", `(?i)\b(?:https?|git|ssh|redis|nats)://([^\s/:@"']+)@`),
	// The data source name of Go's MySQL driver.
	newShape("@tcp( @unix(", `\b\w+:(\S+)@(?:tcp|unix)\(`),
	newShape("authorization cookie", `(?i)\b(?:authorization|cookie)\\*["']?\s*[:=]\s*\[?\\*["']?((?:bearer|basic|token|negotiate|ntlm|apikey) +[^\s"'\]]*[^\s"'\]\\]|(?:digest|aws4-\S+) +[^\n"'\]]*[^\s"'\]\\]|[\w.-]+=[^\n"'\]]*[^\s"'\]\\])`),
	newShape("bearer", `\b[Bb]earer +([\w.~+/-]*[0-9_][\w.~+/-]*=*|[\w.~+/-]{16,}=*)`),
	newShape("curl", `\bcurl\b[^\n]*? (?:-u|--user)[ =]?(`+value+`)`),
	newShape("mysql mariadb sshpass login", `\b(?:mysql\w*|mariadb|sshpass|(?:docker|podman|helm registry|oc|az) login)\b[^\n]*? -p ?(`+value+`)`),
	newShape("redis-cli", `\bredis-cli\b[^\n]*? -a (`+value+`)`),
	newShape("auth.password", `\.auth\.password(?:_in)? +(?:-v|--value)[ =](`+value+`)`), // iscsiadm
	newShape("identified password", `(?i)\b(?:identified by|password) +('[^'\n]+')`),
	newShape("password", `(?i)\bpassword is:? +("[^"\n]+"|'[^'\n]+'|[^\s"']*(?:[a-z]\d|\d[a-z])[^\s"']*)`),
	// A URL within a URL, whose parameters end at %26.
	newShape("%3d", `(?i)(?:password|passwd|secret|token|key|sig|signature)%3D((?:[^\s&"'\\%]|%(?:[013-9a-f]\w|2[^6\W]))+)`),
	newShape("</", `(?i)<\w*(?:password|secret|token|apikey)>([^<]+)</`),
	newShape("hook", `(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/([\w/@-]+)`),
	newShape("key= sig= signature= code=", `(?i)[?&](?:key|sig|signature|code|x-amz-signature|x-goog-signature)=([^\s&"'\\]+)`),
	// Tokens whose issuers give them a prefix.
	newShape("eyj", `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),                             // JSON Web Tokens, such as a ServiceAccount's
	newShape("sha256~", `\b(sha256~[\w-]{20,})`),                                       // OpenShift
	newShape("akia asia", `\b((?:AKIA|ASIA)[A-Z0-9]{16})\b`),                           // AWS
	newShape("aiza ya29.", `\b(AIza[\w-]{30,}|ya29\.[\w.-]{20,})`),                     // Google
	newShape("ghp_ gho_ ghu_ ghs_ ghr_ _pat_", `\b((?:gh[pousr]|github_pat)_\w{20,})`), // GitHub
	newShape("glpat-", `\b(glpat-[\w.-]{20,})`),                                        // GitLab
	newShape("xox", `\b(xox[abeprs]-\d[\w-]{10,})`),                                    // Slack
	newShape("hvs. hvb. hvr.", `\b(hv[sbr]\.[\w-]{20,})`),                              // Vault
	newShape("k_live_ k_test_", `\b([sr]k_(?:live|test)_\w{16,})`),                     // Stripe
}

// Text returns the text with each credential that it finds replaced by Removed.
// Text without one comes back as it is, and is not copied.
func Text(text string) string {
	if text == "" {
		return ""
	}
	h := newHinted(text)
	for _, s := range shapes {
		if h.hasAny(s.hints) {
			text = removeMatches(text, s.pattern(), func(match []int) (int, int) { return match[2], match[3] })
		}
	}
	if mayNameCredential(h) {
		text = removeNamed(text)
	}
	if h.hasAny(ambiguousHints) {
		text = removeAmbiguousFlags(text)
	}
	return removeRandom(removeLogins(text))
}

// Writer scrubs each write by itself, so it suits a writer that gets whole lines.
type Writer struct{ To io.Writer }

func (w Writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.To, Text(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Lines is Text for lines that belong together, since a private key takes several. The result may have fewer lines.
func Lines(lines []string) []string {
	text := strings.Join(lines, "\n")
	if clean := Text(text); clean != text {
		return strings.Split(clean, "\n")
	}
	return lines
}

// removeMatches removes the part of each match that span gives. An empty part removes nothing.
func removeMatches(text string, pattern *regexp.Regexp, span func(match []int) (start, end int)) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if start, end := span(match); start >= done && start < end {
			out.WriteString(text[done:start])
			out.WriteString(Removed)
			done = end
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}
